"""Get the probe into the processes of a command that is otherwise run as it was written."""

import json
import re
import shutil
import time
from collections import ChainMap
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from tether_tui.judge.run.staging import copy_package
from tether_tui.judge.runners.runner import Launch
from tether_tui.judge.runners.table import RUNNERS

_PROBE = Path(__file__).parent / "probe"


def install_probe(folder: Path) -> None:
    """A new copy for every run, since the code under test can write here."""
    copy_package(_PROBE, folder / "tether_probe")
    shutil.copyfile(_PROBE / "boot.py", folder / "sitecustomize.py")
    (folder / "node_modules").mkdir()
    shutil.copy(_PROBE / "node/vitest_reporter.mjs", folder / "node_modules")
    for script in ("on_go.sh", "verbose/cargo"):
        (folder / "tether_probe" / script).chmod(0o755)


def write_orders(launch: Launch, timeout: float) -> None:
    folder = launch.folder
    if (folder / "logs").is_symlink():
        (folder / "logs").unlink()
    shutil.rmtree(folder / "logs", ignore_errors=True)
    (folder / "logs").mkdir(exist_ok=True)
    (folder / "logs").chmod(0o777)
    deadline = time.time() + max(timeout * 0.8, timeout - 1)
    contents = {
        "orders.json": json.dumps({**asdict(launch.orders), "deadline": deadline}),
        "report.jsonl": "",
        "stacks.txt": "",
    }
    for name, content in contents.items():
        # An earlier command may have left a link here, which must not be written through.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(content)
        # A container's user need not be the host's.
        (folder / name).chmod(0o666)


def probe_environment(launch: Launch) -> dict[str, str]:
    wanted = (runner.environment(launch) for runner in RUNNERS if runner.environment)
    return dict(ChainMap({"TETHER_PROBE": str(launch.folder)}, *wanted))


def keeping_probes(script: str, launch: Launch, called: Iterable[str]) -> str:
    """`PYTHONPATH=src pytest` would push the probe out, so the probe's part joins that value.

    `called` are the files that the script calls. Those cannot be edited, so they get shims.
    """
    text, shims = "\n".join(map(launch.sources.text, called)), ""
    for variable, programs in (item for runner in RUNNERS for item in runner.shims.items()):
        script = re.sub(rf"(?:(?<=[\s;&(])|^){variable}=", rf'\g<0>"${{TETHER_{variable}}}"', script)
        if variable in text:
            shims += f"tether_shim {variable} {' '.join(programs)}; "
    script = "".join(runner.setup(launch) for runner in RUNNERS if runner.setup) + script
    return f'. "$TETHER_PROBE/tether_probe/shims.sh"; {shims}{script}' if shims else script
