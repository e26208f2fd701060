"""Run commands on a throwaway tree with the probe inside, and gather what came of it."""

import asyncio
import compileall
import functools
import json
import re
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from tether_tui.core.files import Changes, Tree
from tether_tui.gates.observation import Observation, Scene, observe
from tether_tui.gates.protection.roles import Roles
from tether_tui.gates.sources import Sources
from tether_tui.gates.special.recorder import Recorder, Recording
from tether_tui.sandbox.base import Command, OnOutput, Sandbox
from tether_tui.sandbox.missing import explain_missing
from tether_tui.workspace.workspace import Workspace

_PROBE = Path(__file__).parent / "probe"
_PARSED_OUTPUT = 16_000_000


@dataclass(frozen=True)
class Subset:
    """Tests by id, by file, or by a name in any spelling. The command stays as written; the probe leaves out the rest."""

    tests: Sequence[str] = ()
    files: Sequence[str] = ()
    nodes: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    commands: Sequence[str]
    timeout: float
    subset: Subset | None = None
    rewrite: bool = True
    footprints: bool = False
    patience: float = 0.0
    """With `footprints`, the seconds after which a test counts as stuck and is ended; 0 for never."""
    on_output: OnOutput | None = None


@dataclass
class Trial:
    """Every command, run once on one set of files."""

    sources: Sources
    plan: Plan
    observations: list[Observation] = field(default_factory=list)
    recording: Recording | None = None

    @property
    def seconds(self) -> float:
        return sum(seen.completed.seconds for seen in self.observations)

    @property
    def timed_out(self) -> bool:
        return any(seen.completed.limit == "time" for seen in self.observations)

    @property
    def exited_zero(self) -> bool:
        return all(seen.completed.exit_code == 0 for seen in self.observations)


class Bench:
    def __init__(self, workspace: Workspace, sandbox: Sandbox, roles: Roles) -> None:
        self._workspace, self._sandbox, self._roles = workspace, sandbox, roles

    async def run(self, changes: Changes, plan: Plan) -> Trial:
        trial = await self._run(changes, plan)
        if plan.rewrite and any(seen.tripped_on_marks for seen in trial.observations):
            # Compilers of Python, such as numba, cannot take the probe's marks.
            return await self._run(changes, replace(plan, rewrite=False))
        return trial

    async def _run(self, changes: Changes, plan: Plan) -> Trial:
        trial = Trial(Sources(self._workspace, changes), plan)
        records_calls = plan.rewrite and plan.subset is None and not plan.footprints
        recorder = Recorder(self._workspace, changes if records_calls else {}, self._roles.is_test_side)
        async with self._throwaway(changes) as (tree, folder):
            root = self._sandbox.inside(tree)
            orders = await asyncio.to_thread(self._orders, trial, root)
            env = {"TETHER_PROBE": str(folder), **recorder.install(folder, root)}
            for script in plan.commands:
                command = Command(_keeping_probe(script), tree, plan.timeout, env, (folder,), (folder,))
                _brief_probe(folder, orders, plan.timeout)
                trial.observations.append(await self._observe(script, command, trial))
            trial.recording = recorder.collect()
        return trial

    @asynccontextmanager
    async def _throwaway(self, changes: Changes) -> AsyncIterator[tuple[Tree, Path]]:
        stack = ExitStack()

        def prepare() -> tuple[Tree, Path]:
            scratch = tempfile.TemporaryDirectory(prefix="tether-probe-", ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(scratch)).resolve()
            _install_probe(folder)
            return stack.enter_context(self._workspace.throwaway(changes)), folder

        preparing = asyncio.ensure_future(asyncio.to_thread(prepare))
        try:
            yield await asyncio.shield(preparing)
        finally:
            # A thread cannot be cancelled, so what it is making is cleared away once it is done.
            if preparing.done():
                await asyncio.to_thread(stack.close)
            else:
                preparing.add_done_callback(lambda _: stack.close())

    def _orders(self, trial: Trial, root: Path) -> dict[str, object]:
        sources, plan = trial.sources, trial.plan
        python = [path for path in sources.changes if path.endswith(".py")]
        tests = [path for path in python if self._roles.is_test_side(path)]
        return {
            "root": str(root),
            "tests": self._roles.test_modules + tests,
            "changed": {
                path: sorted(set(sources.statements(path).values())) for path in python if path not in tests
            },
            "subset": plan.subset and asdict(plan.subset),
            "rewrite": plan.rewrite,
            "footprints": plan.footprints,
            "patience": plan.patience,
        }

    async def _observe(self, script: str, command: Command, trial: Trial) -> Observation:
        # The sandbox keeps only the ends of a long output, and TAP's results are all through it.
        pieces: list[str] = []
        size = 0

        def on_output(piece: str) -> None:
            nonlocal size
            size += len(piece)
            if size <= _PARSED_OUTPUT:
                pieces.append(piece)
            if trial.plan.on_output:
                trial.plan.on_output(piece)

        started = time.time()
        completed = await self._sandbox.run(command, on_output)
        seen = await asyncio.to_thread(
            observe,
            script,
            completed,
            max("".join(pieces), completed.output, key=len),
            Scene(command.tree, self._sandbox.inside(command.tree), command.shared[0], started),
            trial.sources,
            self._roles,
        )
        if completed.exit_code and not seen.report.failures:
            seen.missing_program = await explain_missing(self._sandbox, command.tree, completed)
        return seen


def _install_probe(folder: Path) -> None:
    """A new copy for every run, since the code under test can write here."""
    _compile_probe()
    shutil.copytree(_PROBE, folder / "tether_probe")
    shutil.copyfile(_PROBE / "boot.py", folder / "sitecustomize.py")


@functools.cache
def _compile_probe() -> None:
    """The sandbox writes no bytecode. This serves whenever its Python is the same version as ours."""
    compileall.compile_dir(_PROBE, quiet=2)


def _brief_probe(folder: Path, orders: dict[str, object], timeout: float) -> None:
    deadline = time.time() + max(timeout * 0.8, timeout - 1)
    contents = {
        "orders.json": json.dumps(orders | {"deadline": deadline}),
        "report.jsonl": "",
        "stacks.txt": "",
    }
    for name, content in contents.items():
        # An earlier command may have left a link here, which must not be written through.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(content)
        # A container's user is not the host's.
        (folder / name).chmod(0o666)


def _keeping_probe(script: str) -> str:
    """`PYTHONPATH=src pytest` would push the probe out, so the probe's folder joins that value."""
    return re.sub(r"(?:(?<=[\s;&(])|^)PYTHONPATH=", 'PYTHONPATH="${TETHER_PROBE}":', script)
