"""Follow the gate's commands through scripts, Makefiles and package.json to the files that they use."""

import fnmatch
import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.runners.javascript import SUFFIXES
from tether_tui.judge.runners.table import RUNNERS
from tether_tui.judge.sources import Sources

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "invoke": ("tasks.py",),
}
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|(ba|da|z|k)?sh|node|tsx|ruby|perl|php|source|\.|\$.+")
_PREFIXES = frozenset(
    {"!", "if", "then", "else", "elif", "do", "while", "{", "exec", "env", "time", "timeout", "nice"}
    | {"uv", "poetry", "pdm", "pipenv", "hatch", "coverage", "run", "npx", "xvfb-run", "cross-env"}
)
_VALUED_FLAGS = frozenset({"-W", "-X", "--with", "--extra", "--group", "--python", "--source"})
_PACKAGE_MANAGERS = ("npm", "yarn", "pnpm", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna", "nx")
_EVERY_PACKAGE = re.compile(r"-[rwF]$|-ws$|--(recursive|filter|workspace)|workspaces?$|turbo$|lerna$|nx$")
_INPUTS = ("<", "--require", "--import", "--loader", "--config", "--rcfile", "--config-file", "--file")
_SETTINGS_SUFFIXES = (".ini", ".cfg", ".toml", ".json", *SUFFIXES)
_GATE_NAME = re.compile(
    r"(?<![a-z])((run)?tests?|checks?|verify|validate|lint|ci|scripts|tools|gate)(?![a-z])"
)
_RULE = re.compile(r"([^\s:=#][^:=#]*)::?(?!=)([^;#]*);?(.*)")


@dataclass(frozen=True)
class Step:
    """A command that calls no script which Tether can read."""

    words: list[str]
    folder: str


@dataclass
class Invoked:
    files: set[str] = field(default_factory=set)
    """They need not exist: a new `GNUmakefile` would be read in place of the `Makefile`."""
    scripts: set[str] = field(default_factory=set)
    """Names of scripts in package.json."""
    words: set[str] = field(default_factory=set)
    """Every word of every command on the way."""
    steps: list[Step] = field(default_factory=list)
    """In the order in which they run."""


def follow_commands(commands: Sequence[str], sources: Sources) -> Invoked:
    follower = _Follower(sources)
    for command in commands:
        follower.script(command, "", direct=True)
    follower.loaded_by_settings()
    return follower.found


class _Follower:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.found = Invoked()
        self.seen: set[tuple[str, str]] = set()

    def script(self, text: str, folder: str, *, direct: bool = False) -> None:
        if (text, folder) in self.seen:
            return
        self.seen.add((text, folder))
        for words, is_judged in _commands(text):
            step = Step(words, folder)
            names = [posixpath.basename(word) for word in words]
            self.found.words.update(
                names, (posixpath.splitext(name)[0] for name in names if name.endswith(SUFFIXES))
            )
            for flag, word in pairwise(part for each in words for part in each.split("=", 1)):
                if flag in _INPUTS or (
                    flag in ("-c", "-p", "--project") and word.endswith(_SETTINGS_SUFFIXES)
                ):
                    self.keep(folder, word)
            words = _without_prefixes(words)
            if words[:1] == ["cd"] and len(words) > 1 and "$" not in words[1]:
                folder = _join(folder, words[1])
            elif words:
                known = len(self.found.steps)
                self.command(words, folder, direct, is_judged)
                if len(self.found.steps) == known:
                    self.found.steps.append(step)

    def command(self, words: list[str], folder: str, direct: bool, is_judged: bool) -> None:
        program, arguments = posixpath.basename(words[0]), words[1:]
        if program in ("make", "gmake", "$MAKE"):
            self.make(arguments, folder)
        elif program in _PACKAGE_MANAGERS:
            self.package_scripts(words, folder)
        elif program in _TASK_FILES:
            known = len(self.found.steps)
            for path in self.keep(folder, *_TASK_FILES[program]):
                self.script(self.sources.text(path), folder)
            del self.found.steps[known:]  # The file is read whole, so they may belong to other tasks.
        elif program in ("diff", "cmp"):
            self.keep(folder, *(word for word in arguments if not word.startswith("-")))
        elif "doctest" in arguments:
            self.keep(folder, *(word for word in arguments if word.endswith((".md", ".rst", ".txt"))))
        elif program.endswith("sh") and re.fullmatch(r"-\w*c", "".join(arguments[:1])):
            self.script("".join(arguments[1:2]), folder, direct=direct)
        else:
            for path in self.programs(words, folder):
                self.program(path, folder, direct, is_judged)

    def programs(self, words: list[str], folder: str) -> list[str]:
        names = [words[0]]
        if _INTERPRETER.fullmatch(posixpath.basename(words[0])):
            names += _without_prefixes(words[1:])[:1]
        names += [f"{name}{module}{PYTHON.suffixes[0]}" for name in names[1:] for module in ("", "/__main__")]
        # `"$ROOT/scripts/x.sh"` is most likely `scripts/x.sh`, here or beside a script already found.
        folders = {folder, *(posixpath.dirname(path) for path in self.found.files if path.endswith(".sh"))}
        paths = {_join(where, re.sub(r"^\$[^/]*/", "", name)) for name in names for where in folders}
        return sorted(paths & self.sources.paths)

    def program(self, path: str, folder: str, direct: bool, is_judged: bool) -> None:
        """A script is part of the gate, unless it is the program whose behaviour the gate examines."""
        text = self.sources.text(path)
        is_shell = path.endswith((".sh", ".bash")) or bool(re.match(r"#!.{0,40}sh\b", text))
        if _GATE_NAME.search(path.lower()) or (not is_judged and (direct or is_shell)):
            self.found.files.add(path)
            if is_shell:
                self.script(text, folder)

    def keep(self, folder: str, *names: str) -> list[str]:
        paths = [_join(folder, name) for name in names]
        self.found.files.update(paths)
        return paths

    def make(self, arguments: list[str], folder: str) -> None:
        options = dict(pairwise(arguments))
        folder = _join(folder, options.get("-C", ""))
        paths = self.keep(folder, *([options["-f"]] if "-f" in options else MAKEFILES))
        text = "\n".join(map(self.sources.text, paths))
        included = " ".join(re.findall(r"^[-s]?include (.+)", text, re.MULTILINE)).split()
        text += "\n" + "\n".join(map(self.sources.text, self.keep(folder, *included)))
        for recipe in _recipes(text, arguments):
            self.script(recipe, folder)

    def package_scripts(self, words: list[str], folder: str) -> None:
        options = dict(pairwise(words))
        folders = {
            _join(folder, next(filter(None, map(options.get, ("--prefix", "--cwd", "--dir", "-C"))), ""))
        }
        if any(map(_EVERY_PACKAGE.match, words)):
            folders |= {
                posixpath.dirname(path) for path in self.sources.paths if path.endswith("/package.json")
            }
        for where in sorted(folders):
            try:
                scripts = dict(json.loads(self.sources.text(_join(where, "package.json")))["scripts"])
            except (ValueError, KeyError, TypeError):
                scripts = {}
            names = ["test" if word == "t" else word for word in words[1:]]
            if "nx" in words:
                # It names scripts as `shop:test`, `--target=test` and `-t test,lint`.
                names += [part for word in names for part in re.split(r"[:=,]", word)]
            names += [
                name for word in names if "*" in word for name in fnmatch.filter(map(str, scripts), word)
            ]
            for name in (prefix + name for name in names for prefix in ("pre", "", "post")):
                self.found.scripts.add(name)
                self.script(str(scripts.get(name, "")), where)

    def loaded_by_settings(self) -> None:
        """Such as jest's `setupFiles`, which run in every test process."""
        words = self.found.words
        for runner in (each for each in RUNNERS if each.loading_keys and words & {*each.programs}):
            entry = re.compile(
                rf"""(?<![\w.])["']?(?:{runner.loading_keys})["']?\s*:\s*(\[[^\]]*\]|.*(?:\n *- .*)*)"""
            )
            given = set(self.found.files)
            for path in self.sources.paths:
                text = self.sources.text(path) if path in given or runner.reads_settings(path, words) else ""
                if posixpath.basename(path) == "package.json":
                    text = "".join(self.sources.text(path).partition(f'"{runner.name}": {{')[2:])
                for name in re.findall(r"[\w./-]+", " ".join(entry.findall(text)).replace("<rootDir>", ".")):
                    start = _join(posixpath.dirname(path), name)
                    self.found.files |= {start + suffix for suffix in ("", *SUFFIXES)} & self.sources.paths


def _join(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path


def _commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """Each simple command, and whether something else takes its output to judge."""
    script = re.sub(r"\$\(dirname [^)\n]{0,40}\)", "$HERE", script.replace("\\\n", " "))
    for line in re.sub(r"\d?>&\d", "", script).splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            tokens = line.split()
        is_judged = bool({"diff", "cmp", "grep"} & set(tokens)) or "$(" in line
        words: list[str] = []
        for token in (*tokens, ";"):
            if token.strip("();&|"):
                words.append(token)
            elif words:
                yield words, is_judged or (">" in words and "/dev/null" not in words)
                words = []


def _without_prefixes(words: list[str]) -> list[str]:
    """Less the variables, wrappers and flags that come before the program."""
    for index, word in enumerate(words):
        is_value = index > 0 and words[index - 1] in _VALUED_FLAGS
        if not (is_value or word in _PREFIXES or re.match(r"-|\w+=|\d+[smh]?$", word)):
            is_module = index > 0 and words[index - 1] == "-m"
            return [word.replace(".", "/") if is_module else word, *words[index + 1 :]]
    return []


def _recipes(makefile: str, arguments: list[str]) -> Iterator[str]:
    """The commands of the goals in `arguments`, after those of all that they depend on."""
    makefile = makefile.replace("\\\n", " ")
    variables = dict(re.findall(r"^(?:export )?(\w+) *[:?]?= *(.*)", makefile, re.MULTILINE))
    makefile = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], "$" + use[1]), makefile)
    needs: dict[str, list[str]] = {}
    recipes: dict[str, list[str]] = {}
    targets: list[str] = []
    for line in makefile.splitlines():
        if not line.startswith("\t") and (rule := _RULE.match(line)):
            targets, line = rule[1].split(), "\t" + rule[3]
            for target in targets:
                needs.setdefault(target, []).extend(rule[2].split())
        for target in targets if line.startswith("\t") else ():
            recipes.setdefault(target, []).append(line.lstrip("\t @+-"))
    goals = [word for word in arguments if word in needs] or [name for name in needs if name[0] != "."][:1]

    def in_order(goals: list[str]) -> Iterator[str]:
        for goal in goals:
            if goal in needs:
                yield from in_order(needs.pop(goal))
                yield from recipes.get(goal, ())

    return in_order(goals)
