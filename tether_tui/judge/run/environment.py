"""Recognise a baseline that is red because of what the sandbox keeps out.

Each rule needs two things: a failure that points at something, and the fact that the host has it while the
sandbox does not. The tests are never run outside the sandbox to find out.
"""

import asyncio
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tether_tui.core.access import Access
from tether_tui.core.gate import GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some, printable
from tether_tui.judge.run.environment_links import linked_paths
from tether_tui.judge.run.environment_network import missing_network
from tether_tui.judge.run.environment_packages import missing_packages
from tether_tui.judge.run.environment_private import missing_private, says_not_there
from tether_tui.judge.run.environment_services import client_variables, missing_services
from tether_tui.judge.run.environment_variables import Need, Symptom, missing_variables
from tether_tui.judge.run.execute import GateRun
from tether_tui.sandbox.base import Command, Sandbox
from tether_tui.sandbox.toolchains import too_wide

_MOST_FAILURES, _MOST_TEXT = 50, 20_000
_PATH = re.compile(r"""(['"])((?:~|\.\.)?/[^'"\n]+)\1|(?<![\w./:'"~])((?:~|\.\.)?/[^\s'":,;()]+)""")


@dataclass(frozen=True)
class _Host:
    run: GateRun
    sandbox: Sandbox
    settings: Settings

    @property
    def project(self) -> Path:
        return self.run.sources.workspace.project


async def explain_environment(
    result: GateResult, run: GateRun, sandbox: Sandbox, settings: Settings
) -> GateResult:
    """`result` as it is, or broken, with the cause and the flags that mend it."""
    if result.green:
        return result
    host, symptoms = _Host(run, sandbox, settings), await asyncio.to_thread(_symptoms, result, run)
    needs = [*await asyncio.to_thread(_needs, host, symptoms), *await _paths(host, symptoms)]
    if not needs:
        return result
    access = Access(
        tuple(dict.fromkeys(name for need in needs for name in need.access.env)),
        tuple(port for need in needs for port in need.access.allow_port),
        tuple(dict.fromkeys(path for need in needs for path in need.access.allow_path)),
        any(need.access.network for need in needs),
    )
    remedies = [need.remedy for need in needs if need.remedy]
    return replace(
        result,
        status="broken",
        feedback=printable(" ".join(need.cause for need in needs)),
        remedy=printable(
            " ".join([*remedies, f"Run again with {access.flags}"] if access.flags else remedies)
        ),
        access=access if access.flags else None,
    )


def _needs(host: _Host, symptoms: Sequence[Symptom]) -> list[Need]:
    sources, settings = host.run.sources, host.settings
    needs = [*missing_packages(sources, symptoms, settings), *missing_variables(sources, symptoms, settings)]
    needs += client_variables(symptoms, settings)
    needs += missing_private(sources, symptoms, settings)
    needs += missing_network(symptoms, settings, isolated=host.sandbox.isolated)
    # A container's network has a loopback of its own.
    if host.sandbox.isolated and not (settings.network and host.sandbox.name in ("bwrap", "seatbelt")):
        needs += missing_services(sources, symptoms, settings, [name for n in needs for name in n.access.env])
    return needs


def _symptoms(result: GateResult, run: GateRun) -> list[Symptom]:
    """A passing test may log errors too, so the output counts only if some failure is not an assertion."""
    failures, sources = result.failures, run.sources
    symptoms = [
        Symptom(
            f"{failure.kind}: {failure.message[:_MOST_TEXT]}",
            "\n".join([failure.assertion, *(frame.code for frame in failure.frames)]),
            tuple(dict.fromkeys(frame.path for frame in failure.frames if frame.path in sources.paths)),
        )
        for failure in failures[:_MOST_FAILURES]
    ]
    if not failures or any("assert" not in f.kind.lower() and f.expected is None for f in failures):
        outputs = (printable(each.output[-_MOST_TEXT:]) for each in result.runs if each.exit_code != 0)
        symptoms += [Symptom(output, is_output=True) for output in outputs]
    if run.report.outcomes and set(run.report.outcomes.values()) == {"skipped"}:
        files = tuple(sorted(set(run.report.paths.values()) & sources.paths)[:_MOST_FAILURES])
        symptoms.append(Symptom("", files=files, is_skip=True))
    return symptoms


async def _paths(host: _Host, symptoms: Sequence[Symptom]) -> list[Need]:
    found = await asyncio.to_thread(_suspect_paths, host, symptoms)
    if found and host.sandbox.isolated:
        tree = await asyncio.to_thread(lambda: host.run.sources.workspace.tree)
        script = "".join(f"[ -r {shlex.quote(str(path))} ] || echo {n}\n" for n, path in enumerate(found))
        absent = (await host.sandbox.run(Command(script, tree, timeout=60))).output.split()
        found = [path for n, path in enumerate(found) if str(n) in absent]
    if not found:
        return []
    cause = f"The tests read {name_some([str(path) for path in found])}, which the sandbox hides."
    return [Need(cause, Access(allow_path=tuple(str(_to_allow(path, host.project)) for path in found)))]


def _suspect_paths(host: _Host, symptoms: Sequence[Symptom]) -> list[Path]:
    allowed = [Path(path) for path in host.settings.allow_path]
    linked = {
        path
        for path in linked_paths(host.run.sources, symptoms, absolute_too=host.sandbox.isolated)
        if not (too_wide(path) or any(map(path.is_relative_to, allowed)))
    }
    return sorted({*_named_paths(host, symptoms), *linked})[:_MOST_FAILURES]


def _named_paths(host: _Host, symptoms: Sequence[Symptom]) -> Iterator[Path]:
    """Paths of the host that a failure says are missing."""
    allowed = [Path(path) for path in host.settings.allow_path]
    for symptom in symptoms:
        for text in says_not_there(symptom):
            for match in _PATH.finditer(text):
                name = _outside_the_copy(match[2] or match[3], host)
                path = Path(os.path.normpath(host.project / os.path.expanduser(name)))
                is_withheld = not path.is_relative_to(host.project)
                is_ours = "/tether-" in str(path) or path.is_relative_to(host.run.sources.workspace.folder)
                is_system = path.parts[1:2] in (("proc",), ("dev",)) or host.project.is_relative_to(path)
                is_new = not (is_ours or is_system or any(map(path.is_relative_to, allowed)))
                if name and is_withheld and is_new and os.path.exists(path) and not too_wide(path):
                    yield path


def _outside_the_copy(name: str, host: _Host) -> str:
    """Without mounts, paths that start from the stand-in home folder or from the copy go astray."""
    copies = re.escape(str(host.run.sources.workspace.folder))
    name = re.sub(r"^/.*/tether-run-\w+/home(?=/)", "~", name)
    name = re.sub(rf"^{copies}/[^/]+/[^/]+(?=/)", "..", name)
    # Without isolation, no other path does.
    return "" if os.path.isabs(name) and not host.sandbox.isolated else name


def _to_allow(path: Path, project: Path) -> Path:
    """A file's folder, since tests read its neighbours too, unless that shows settings or the project."""
    folder = path.parent
    is_private = (
        too_wide(folder) or len(folder.parts) < 3 or any(part.startswith(".") for part in folder.parts)
    )
    is_near = project.is_relative_to(folder) or folder.is_relative_to(project) or folder.parent == Path.home()
    return path if path.is_dir() or is_private or is_near else folder
