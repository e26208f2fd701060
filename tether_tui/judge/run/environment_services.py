"""Recognise failures that come from a service on this machine which the sandbox keeps out."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from tether_tui.core.access import Access
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.judge.run.environment_variables import Need, Symptom
from tether_tui.judge.sources import Sources
from tether_tui.sandbox.environment import is_withheld
from tether_tui.sandbox.listeners import listening_ports
from tether_tui.sandbox.toolchains import allowed_variables

_REFUSED = re.compile(
    r"(?i)connection ?refused|ECONNREFUSED|connect call failed|connection to server .* failed"
    r"|(?:could not|can.?t|cannot|unable to|failed to) connect|cannot assign requested address"
    r"|all connection attempts failed|fetch failed|max retries per request"
    # Seatbelt forbids the connection, where the other sandboxes have nothing to answer it.
    r"|connect EPERM|connect: operation not permitted|\[Errno 1\] Operation not permitted(?!: ['\"])"
)
_TURNED_AWAY = re.compile(r'password authentication failed|(?:role|database) "\S+" does not exist')
_DROPPED = re.compile(
    r"(?i)connection (?:reset|closed|aborted)|closed (?:the )?connection|ECONNRESET|broken pipe"
)
_ADDRESS = re.compile(r"""(?:localhost|127\.0\.0\.1|::1|0\.0\.0\.0)[\]'",:) ]{1,4}(?:port[= ])?(\d{2,5})\b""")
_URL_WITHOUT_PORT = re.compile(r"(\w+)[+\w]*://(?:[^/\s@]*@)?(?:localhost|127\.0\.0\.1)(?![:\w.])")
_USUAL_PORTS = {
    5432: f"postgres|pgsql|psycopg|asyncpg|pgx|pg8000|{_TURNED_AWAY.pattern}",
    6379: "redis|valkey",
    3306: "mysql|mariadb",
    27017: "mongo",
    11211: "memcache",
    5672: "amqp|rabbit|pika",
    9200: "elasticsearch|opensearch",
}
# Client libraries read these by themselves, so neither the project's code nor the error names them.
_CLIENT_VARIABLES = {
    5432: re.compile(r"PG(?:HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD|SSLMODE|OPTIONS)"),
    3306: re.compile(r"MYSQL_(?:HOST|TCP_PORT|UNIX_PORT|PWD)"),
}


def client_variables(symptoms: Sequence[Symptom], settings: Settings) -> Iterator[Need]:
    texts = (symptom.text for symptom in symptoms)
    text = "\n".join(text for text in texts if _REFUSED.search(text) or _TURNED_AWAY.search(text))
    patterns = [
        _CLIENT_VARIABLES[port] for port in (_usual(text) | _addressed(text)) & _CLIENT_VARIABLES.keys()
    ]
    names = [name for name in sorted(os.environ) if any(pattern.fullmatch(name) for pattern in patterns)]
    if names := [name for name in names if is_withheld(name, settings)]:
        cause = f"The tests need {name_some(names)} from your environment, which the sandbox keeps out."
        yield Need(cause, Access(env=tuple(names)))


def missing_services(
    sources: Sources, symptoms: Sequence[Symptom], settings: Settings, wanted: Sequence[str]
) -> Iterator[Need]:
    """`wanted` are the variables that are about to be let in. They often hold the address of a service."""
    refused = [symptom for symptom in symptoms if symptom.is_skip or _REFUSED.search(symptom.text)]
    dropped = settings.allow_port and any(_DROPPED.search(symptom.text) for symptom in symptoms)
    if not (refused or dropped or wanted):
        return
    listening = listening_ports() or set()
    allowed = set(settings.allow_port)
    text = "\n".join(symptom.text for symptom in refused)
    code = "\n".join(symptom.code for symptom in refused)
    files = "\n".join(map(sources.text, {path for symptom in refused for path in symptom.files}))
    given = _in_variables(allowed_variables(settings) if refused else {})
    named = _addressed(text)
    # The error may not name the port. Then the nearest place that has one is the best guess.
    guesses = (
        [named] if named else [_numbers(code), given, _numbers(files), _usual(text + code), _usual(files)]
    )
    # Without its variables a client falls back on an address that the user does not mean.
    guesses.insert(0, _in_variables({name: os.environ.get(name, "") for name in wanted}))
    ports = next((guess & listening for guess in guesses if guess & listening), set())
    if blocked := sorted(ports - allowed):
        cause = f"The tests connect to {_ports(blocked)} on this machine, which the sandbox keeps out."
        warning = "Once it is allowed, they can change what is stored there."
        yield Need(f"{cause} {warning}", Access(allow_port=tuple(blocked)))
    elif not wanted and (
        stopped := (named & _USUAL_PORTS.keys() | (allowed if dropped else set())) - listening
    ):
        cause = (
            f"The tests connect to {_ports(sorted(stopped))} on this machine, and nothing is listening there."
        )
        yield Need(cause, Access(allow_port=tuple(sorted(stopped - allowed))), "Start that service.")


def _addressed(text: str) -> set[int]:
    return set(map(int, _ADDRESS.findall(text))) | _usual(" ".join(_URL_WITHOUT_PORT.findall(text)))


def _in_variables(variables: Mapping[str, str]) -> set[int]:
    ports = " ".join(value for name, value in variables.items() if name.endswith("PORT"))
    return _addressed(" ".join(variables.values())) | _numbers(ports)


def _numbers(text: str) -> set[int]:
    return {int(number) for number in re.findall(r"(?<![\w.])\d{4,5}(?![\w.])", text)}


def _usual(text: str) -> set[int]:
    return {port for port, names in _USUAL_PORTS.items() if re.search(names, text, re.IGNORECASE)}


def _ports(ports: Sequence[int]) -> str:
    return f"port{'s' * (len(ports) > 1)} {name_some([str(port) for port in ports])}"
