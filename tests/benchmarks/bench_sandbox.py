"""What build caches save, and what a command costs beside a large `node_modules`. Needs bubblewrap and Go."""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.sandboxes import OLD_BWRAP, settings_for
from tether_tui.core.files import File
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workspace.workspace import Workspace

ROUNDS = 3
GO_TEST = 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) { Value() }\n'


def go_source(number):
    return f"package a\n\nfunc Value() int {{ return {number} }}\n"


async def seconds(sandbox, script, tree, role):
    began = time.monotonic()
    done = await sandbox.run(Command(script, tree, 600, role=role))
    assert done.exit_code == 0, done.output
    return time.monotonic() - began


async def main(folder):
    os.environ["TETHER_HOME"] = str(folder / "state")
    sandboxes = {}
    for backend in ("bwrap", OLD_BWRAP):
        with pytest.MonkeyPatch.context() as patch:
            sandboxes[backend] = choose_sandbox(settings_for(backend, patch))

    files = {"go.mod": "module a\n\ngo 1.19\n", "a.go": go_source(0), "a_test.go": GO_TEST}
    go = Workspace.create(write(folder / "go", files), folder / "go workspace")
    print(f"go test, cold: {await seconds(sandboxes['bwrap'], 'go test', go.tree, 'originals'):.2f} s")
    for backend, sandbox in sandboxes.items():
        times = []
        for number in range(ROUNDS):
            with go.throwaway({"a.go": File(go_source(number + 1).encode())}) as tree:
                times.append(await seconds(sandbox, "go test", tree, "patched"))
        print(f"go test on a patch, {backend}: {statistics.median(times):.2f} s")

    packages = {f"node_modules/p{n}/lib/{m}.js": "" for n in range(1000) for m in range(10)}
    node = Workspace.create(write(folder / "node", packages | {"a.js": ""}), folder / "node workspace")
    for backend, sandbox in sandboxes.items():
        times = [await seconds(sandbox, ":", node.tree, "worker") for _ in range(2 * ROUNDS + 1)]
        print(f"an empty command beside 1,000 packages, {backend}: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))
