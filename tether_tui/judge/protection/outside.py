"""Files that run outside the sandbox once they land: git hooks, editors' tasks and agents' settings."""

# Files and folders, at any depth, that an agent, an editor, a shell or git acts on without being asked.
_NAMES = {
    *(".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".pi", ".qwen", ".vibe"),
    *(".aider.conf.yml", ".mcp.json", "opencode.json", "opencode.jsonc"),
    *(".githooks", ".husky", ".pre-commit-config.yaml", ".simple-git-hooks.json", ".overcommit.yml"),
    *(".lefthook", ".lefthook.yml", ".lefthook.yaml", "lefthook.yml", "lefthook.yaml", "lefthook.toml"),
    *(".devcontainer", ".devcontainer.json", ".envrc", ".exrc", ".idea", ".nvim.lua", ".vscode", ".zed"),
}


def runs_outside_the_sandbox(path: str) -> bool:
    return not _NAMES.isdisjoint(path.lower().split("/"))
