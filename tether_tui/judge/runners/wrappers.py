"""Programs that only start a runner. The probe must get through them, and they must really run each test."""

from collections.abc import Callable

from tether_tui.judge.runners.runner import Launch, Runner

_TASK_TABLES = ("tether", "tox", "poe", "taskipy", "hatch.envs", "pdm.scripts")


def _in_node_projects(**variables: str) -> Callable[[Launch], dict[str, str]]:
    """A script that Tether cannot follow may start the wrapper, so the command's words do not decide."""
    return lambda launch: variables if "package.json" in launch.sources.paths else {}


WRAPPERS = (
    # tox scrubs the environment. `probe/on_tox.py` puts the probe back.
    Runner(
        "task runners",
        settings=("tox.ini", "tox.toml", "noxfile.py"),
        sections={
            "pyproject.toml": tuple(f"tool.{key}" for key in _TASK_TABLES),
            "setup.cfg": ("tox", "testenv"),
        },
    ),
    # A result that is replayed from a cache runs no test.
    Runner(
        "turbo",
        programs=("turbo",),
        environment=_in_node_projects(
            TURBO_FORCE="true",
            TURBO_ENV_MODE="loose",
            TURBO_LOG_ORDER="grouped",
            TURBO_TELEMETRY_DISABLED="1",
        ),
        settings_if_used=("turbo.json", "turbo.jsonc"),
    ),
    Runner(
        "nx",
        programs=("nx", "lerna"),
        environment=_in_node_projects(NX_SKIP_NX_CACHE="true", NX_DAEMON="false", NX_NO_CLOUD="true"),
        settings_if_used=("nx.json", "project.json", "lerna.json"),
    ),
)
