"""Python libraries go into a folder of their own, so the layer suits any kind of environment."""

import re
import shlex
import tomllib
from collections import Counter

from tether_tui.workers.installs.managers import Group
from tether_tui.workers.installs.site import InstallFailed, Site
from tether_tui.workspace.requirements import normal_name

_LOCK = {
    "uv": "uv lock",
    # Before version 2, Poetry upgrades everything unless it is told not to. Since then, it refuses the flag.
    "poetry": "poetry lock $(poetry lock --help | grep -o -m 1 -e --no-update)",
    "pdm": "pdm lock --update-reuse",
}
_NAMED_ENVIRONMENT = re.compile(r"(?:^|\s)([\w./-]*bin/)(?:python[\d.]*|pytest)(?!\S)")
_PLANNED_BY_PIP = re.compile(r"^Would install ((?:\S+-\S+ ?)+)$", re.MULTILINE)
_PLANNED_BY_UV = re.compile(r"^ \+ ([\w.-]+)==(\S+)", re.MULTILINE)


async def install(site: Site, group: Group) -> None:
    pins: list[str] = []
    if group.manager.name in _LOCK:
        await site.run(group.folder, _LOCK[group.manager.name])
        pins = _pins(site.text(group.lock_file))

    installer = await _installer(site, group)
    wanted = site.hand_over("wanted.txt", [each.wanted for each in group.requirements])
    constraints = site.hand_over("pins.txt", pins)
    # An install into a folder ignores what the environment has. A dry run shows what is really missing.
    plan = await site.run(group.folder, f"{installer} --dry-run -r {wanted} -c {constraints}")

    # A plug-in depends on the project itself, and its release must not hide the code under test.
    own = _own_name(site.text(group.folder, "pyproject.toml"))
    missing = [f"{name}=={version}" for name, version in _planned(plan) if normal_name(name) != own]
    if missing:
        site.layer.python.mkdir(exist_ok=True)
        target = shlex.quote(str(site.layer.python))
        listed = site.hand_over("missing.txt", missing)
        await site.run(group.folder, f"{installer} --no-deps --upgrade --target {target} -r {listed}")


async def _installer(site: Site, group: Group) -> str:
    """The start of a command that installs for the gate's interpreter."""
    named = _NAMED_ENVIRONMENT.search(" ".join(site.gate_commands))
    python = f"{named[1]}python" if named else "python3"
    if not named and group.manager.name in ("poetry", "pdm"):
        python = f"{group.manager.name} run python"
    asking = "import importlib.util as u, sys; print('\\n' + sys.executable, bool(u.find_spec('pip')))"
    answer = await site.run("" if named else group.folder, f"{python} -c {shlex.quote(asking)}")
    path, _, has_pip = answer.strip().rpartition("\n")[2].rpartition(" ")
    python = shlex.quote(path)

    uv = f"uv pip install --python {python} --break-system-packages"
    if group.manager.name == "uv":
        return uv
    if has_pip == "True":
        return f"PIP_BREAK_SYSTEM_PACKAGES=1 {python} -m pip install"
    has_uv = await site.run("", "command -v uv || true")
    return uv if has_uv.strip() else f"pip3 --python {python} install"


def _pins(lock: str) -> list[str]:
    """A package that is locked at several versions, for several Pythons, is left to the installer."""
    try:
        packages = [(each["name"], each.get("version")) for each in tomllib.loads(lock).get("package", ())]
    except (ValueError, KeyError, TypeError) as error:
        raise InstallFailed("The lock file cannot be read.") from error
    counts = Counter(name for name, _ in packages)
    return [f"{name}=={version}" for name, version in packages if version and counts[name] == 1]


def _planned(output: str) -> list[tuple[str, str]]:
    words = (word.rpartition("-") for line in _PLANNED_BY_PIP.findall(output) for word in line.split())
    return [*((name, version) for name, _, version in words), *_PLANNED_BY_UV.findall(output)]


def _own_name(pyproject: str) -> str:
    name = re.search(
        r"""^\[(?:project|tool\.poetry)\]$.*?^name\s*=\s*["']([\w.-]+)""", pyproject, re.M | re.S
    )
    return normal_name(name[1]) if name else ""
