"""Recognise a baseline that is red because of what the sandbox keeps out.

Each rule needs two things: a failure that points at something, and the fact that the host has it while the
sandbox does not. The tests are never run outside the sandbox to find out.
"""

import asyncio
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from msgspec.structs import replace

from tether_tui.core.access import Access
from tether_tui.core.gate import GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some, printable
from tether_tui.gates.run.environment_packages import missing_packages
from tether_tui.gates.run.environment_variables import Need, Symptom, missing_variables
from tether_tui.gates.run.execute import GateRun
from tether_tui.sandbox.base import Command, Sandbox
from tether_tui.sandbox.toolchains import allowed_variables, too_wide

_MOST_FAILURES, _MOST_TEXT = 50, 20_000
_REFUSED = re.compile(
    r"(?i)connection ?refused|ECONNREFUSED|connect call failed|"
    r"(?:could not|can.?t|cannot|unable to|failed to) connect"
    r"|cannot assign requested address|all connection attempts failed|fetch failed|max retries per request"
)
_DROPPED = re.compile(
    r"(?i)connection (?:reset|closed|aborted)|closed (?:the )?connection|ECONNRESET|broken pipe"
)
_ADDRESS = re.compile(r"""(?:localhost|127\.0\.0\.1|::1|0\.0\.0\.0)[\]'",:) ]{1,4}(?:port[= ])?(\d{2,5})\b""")
_SERVICES = {
    5432: "postgres|psycopg|asyncpg|pgx|pg8000",
    6379: "redis|valkey",
    3306: "mysql|mariadb",
    27017: "mongo",
    11211: "memcache",
    5672: "amqp|rabbit|pika",
    9200: "elasticsearch|opensearch",
}
_OFFLINE = re.compile(
    r"(?i)failure in name resolution|could not resolve host|network is unreachable|EAI_AGAIN"
)
_NOT_THERE = re.compile(
    r"(?i)no such file|ENOENT|not ?found|not exist|exists|is_?(?:file|dir)|missing"
    r"|(?:cannot|can't|could not|unable to) (?:open|find|read)"
)
_PATH = re.compile(
    r"""(['"])((?:~|\.\.)?/[^'"\n]+|\.env[\w.]*)\1|(?<![\w./:'"~])((?:~|\.\.)?/[^\s'":,;()]+)"""
)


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
        tuple(name for need in needs for name in need.access.env),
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
    needs = [*missing_packages(host.run.sources, symptoms, host.settings)]
    needs += missing_variables(host.run.sources, symptoms, host.settings)
    if host.sandbox.isolated and not host.settings.network and any(_OFFLINE.search(s.text) for s in symptoms):
        needs.append(Need("The tests use the network, and the sandbox has none.", Access(network=True)))
    names = [name for need in needs for name in need.access.env]
    return [*needs, *_services(host, symptoms, names)] if host.sandbox.isolated else needs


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


def _services(host: _Host, symptoms: Sequence[Symptom], wanted_variables: Sequence[str]) -> Iterator[Need]:
    refused = [symptom for symptom in symptoms if symptom.is_skip or _REFUSED.search(symptom.text)]
    dropped = host.settings.allow_port and any(_DROPPED.search(symptom.text) for symptom in symptoms)
    if not (refused or dropped or wanted_variables):
        return
    listening, allowed = _listening_ports(), set(host.settings.allow_port)
    text = "\n".join(symptom.text for symptom in refused)
    code = "\n".join(symptom.code for symptom in refused)
    files = "\n".join(map(host.run.sources.text, {path for symptom in refused for path in symptom.files}))
    values = " ".join(allowed_variables(host.settings).values()) if refused else ""
    named = _addressed(text)
    # The error may not name the port. Then the nearest place that has one is the best guess.
    guesses = (_numbers(code), _addressed(values), _numbers(files), _defaults(text + code), _defaults(files))
    ports = named & listening if named else next((g & listening for g in guesses if g & listening), set())
    # A variable that is about to be let in often holds the address of a service.
    ports |= _addressed(" ".join(os.environ.get(name, "") for name in wanted_variables)) & listening
    if host.settings.network and host.sandbox.name == "bwrap":
        return
    if blocked := sorted(ports - allowed):
        cause = f"The tests connect to {_ports(blocked)} on this machine, which the sandbox keeps out."
        yield Need(
            f"{cause} Once it is allowed, they can change what is stored there.",
            Access(allow_port=tuple(blocked)),
        )
    elif stopped := sorted(((named & _SERVICES.keys()) | (allowed if dropped else set())) - listening):
        cause = f"The tests connect to {_ports(stopped)} on this machine, and nothing is listening there."
        yield Need(
            cause, Access(allow_port=tuple(p for p in stopped if p not in allowed)), "Start that service."
        )


def _addressed(text: str) -> set[int]:
    ports = set(map(int, _ADDRESS.findall(text)))
    urls = re.findall(r"(\w+)[+\w]*://(?:[^/\s@]*@)?(?:localhost|127\.0\.0\.1)(?![:\w.])", text)
    return ports | _defaults(" ".join(urls))


def _numbers(text: str) -> set[int]:
    return {int(number) for number in re.findall(r"(?<![\w.])\d{4,5}(?![\w.])", text)}


def _defaults(text: str) -> set[int]:
    return {port for port, names in _SERVICES.items() if re.search(names, text, re.IGNORECASE)}


def _ports(ports: Sequence[int]) -> str:
    return f"port{'s' * (len(ports) > 1)} {name_some([str(port) for port in ports])}"


def _listening_ports() -> set[int]:
    """From the system's own table: nothing is connected to. A Mac shows it only to root."""
    with suppress(psutil.Error, OSError):
        return {
            c.laddr.port for c in psutil.net_connections("tcp") if c.laddr and c.status == psutil.CONN_LISTEN
        }
    return set()


async def _paths(host: _Host, symptoms: Sequence[Symptom]) -> list[Need]:
    found = await asyncio.to_thread(lambda: sorted({*_named_paths(host, symptoms)})[:_MOST_FAILURES])
    if found and host.sandbox.isolated:
        tree = await asyncio.to_thread(lambda: host.run.sources.workspace.tree)
        script = "".join(f"[ -e {shlex.quote(str(path))} ] || echo {n}\n" for n, path in enumerate(found))
        absent = (await host.sandbox.run(Command(script, tree, timeout=60))).output.split()
        found = [path for n, path in enumerate(found) if str(n) in absent]
    if not found:
        return []
    cause = f"The tests read {name_some([str(path) for path in found])}, which the sandbox hides."
    return [Need(cause, Access(allow_path=tuple(str(_to_allow(path, host.project)) for path in found)))]


def _named_paths(host: _Host, symptoms: Sequence[Symptom]) -> Iterator[Path]:
    """Paths of the host that a failure says are missing."""
    allowed = [Path(path) for path in host.settings.allow_path]
    for symptom in symptoms:
        for text in symptom.text.splitlines() if symptom.is_output else [f"{symptom.text}\n{symptom.code}"]:
            for match in _PATH.finditer(text) if _NOT_THERE.search(text) else ():
                name = match[2] or match[3]
                if not host.sandbox.isolated:
                    name = _outside_the_copy(name, host)
                path = Path(os.path.normpath(host.project / os.path.expanduser(name)))
                is_withheld = not path.is_relative_to(host.project) or path.name.startswith(".env")
                is_ours = "/tether-" in str(path) or path.is_relative_to(host.run.sources.workspace.folder)
                is_system = path.parts[1:2] in (("proc",), ("dev",)) or host.project.is_relative_to(path)
                is_new = not (is_ours or is_system or any(map(path.is_relative_to, allowed)))
                if name and is_withheld and is_new and os.path.exists(path) and not too_wide(path):
                    yield path


def _outside_the_copy(name: str, host: _Host) -> str:
    """Without isolation, only paths that start from the stand-in home folder or from the copy go astray."""
    copies = re.escape(str(host.run.sources.workspace.folder))
    name = re.sub(r"^/.*/tether-run-\w+/home(?=/)", "~", name)
    name = re.sub(rf"^{copies}/[^/]+/[^/]+(?=/)", "..", name)
    return "" if os.path.isabs(name) else name


def _to_allow(path: Path, project: Path) -> Path:
    """A file's folder, since tests read its neighbours too, unless that shows settings or the project."""
    folder = path.parent
    is_private = (
        too_wide(folder) or len(folder.parts) < 3 or any(part.startswith(".") for part in folder.parts)
    )
    is_near = project.is_relative_to(folder) or folder.is_relative_to(project) or folder.parent == Path.home()
    return path if path.is_dir() or is_private or is_near else folder
