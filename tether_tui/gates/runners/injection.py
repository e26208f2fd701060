"""Get the probe into the processes of a command that is otherwise run as it was written."""

import json
import re
import shutil
import time
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.run.staging import copy_package
from tether_tui.gates.runners.table import RUNNERS
from tether_tui.gates.sources import Sources

_PROBE = Path(__file__).parent / "probe"
_SETS_PYTHON_PATH = re.compile(r"(?:(?<=[\s;&(])|^)PYTHONPATH=")


def install_probe(folder: Path) -> None:
    """A new copy for every run, since the code under test can write here."""
    copy_package(_PROBE, folder / "tether_probe")
    shutil.copyfile(_PROBE / "boot.py", folder / "sitecustomize.py")


def write_orders(folder: Path, orders: Mapping[str, object], timeout: float) -> None:
    deadline = time.time() + max(timeout * 0.8, timeout - 1)
    contents = {
        "orders.json": json.dumps({**orders, "deadline": deadline}),
        "report.jsonl": "",
        "stacks.txt": "",
    }
    for name, content in contents.items():
        # An earlier command may have left a link here, which must not be written through.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(content)
        # A container's user need not be the host's.
        (folder / name).chmod(0o666)


def probe_environment(folder: Path, sources: Sources) -> dict[str, str]:
    wanted = (runner.environment(folder, sources) for runner in RUNNERS if runner.environment)
    return dict(ChainMap({"TETHER_PROBE": str(folder)}, *wanted))


def with_probe_on_path(script: str, sources: Sources, kinds: FileKinds) -> str:
    """`PYTHONPATH=src pytest` would push the probe out, so the probe's folder joins that value."""
    script = _SETS_PYTHON_PATH.sub('PYTHONPATH="${TETHER_PROBE}":', script)
    if any("PYTHONPATH" in sources.text(path) for path in kinds.invoked.files):
        return f'. "$TETHER_PROBE/tether_probe/shims.sh"; {script}'
    return script
