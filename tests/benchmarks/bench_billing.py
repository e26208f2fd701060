"""What a session of 30 steps pays for its input, on a mock that bills by Anthropic's documented rules.

The model is a script that reads Tether's own source, so this measures the requests and nothing else. The
compatible endpoint has no cache, and so bills every token that it reads.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from tests.support.providers import KEY, AnthropicMock
from tests.support.server import calls
from tether_tui.config.folders import bundled

STEPS = 30
NAME = "claude-sonnet-5-5"
SOURCES = sorted((Path(__file__).parents[2] / "tether_tui/models").rglob("[a-z]*.py"))[: STEPS - 2]
THOUGHT = "That file does not compute the total, so I will look at the next one."


def script(lines):
    looks = [calls("bash", command=f"head -n {lines} notes/{n}.txt") for n in range(len(SOURCES))]
    fix = calls("edit", path="prices.py", old="* rate", new="* (1 + rate)")
    return [replace(reply, thinking=THOUGHT) for reply in (*looks, fix, calls("done", summary="Fixed."))]


def session(server, folder):
    project = shutil.copytree(bundled("tasks") / "workshop/01-prices/repo", folder / "project")
    (project / "notes").mkdir()
    for number, source in enumerate(SOURCES):
        shutil.copy(source, project / f"notes/{number}.txt")

    program = Path(sys.executable).with_name("tether")
    options = ["--model", f"anthropic/{NAME}", "--base-url", server.url, "--max-steps", str(STEPS)]
    argv = [program, "run", "Fix the tax.", "--verify", "python3 -m unittest -q", "--json", *options]
    env = os.environ | {"TETHER_HOME": str(folder / "state"), "TETHER_API_KEY": KEY}
    return json.loads(subprocess.run(argv, cwd=project, env=env, capture_output=True, check=True).stdout)


def main():
    print("lines a step  shortest cached  steps  tokens read  paid for  share  refusals")
    for lines, shortest in ((100, 1024), (100, 4096), (20, 1024), (20, 4096)):
        server = AnthropicMock(script(lines), shortest_cached=shortest, name=NAME)
        with server, tempfile.TemporaryDirectory() as folder:
            result = session(server, Path(folder))
        counts = f"{result['steps']:5}  {server.read:11,}  {server.billed:8,.0f}"
        share = server.billed / server.read
        print(f"{lines:12}  {shortest:15}  {counts}  {share:5.1%}  {len(server.refusals):8}")


if __name__ == "__main__":
    main()
