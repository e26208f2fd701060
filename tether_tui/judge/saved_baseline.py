"""Keep the baseline's run between processes. The file is Tether's own, and out of every sandbox's reach."""

import pickle
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tether_tui.config.files import write_atomically
from tether_tui.judge.run.execute import GateRun, RunOptions
from tether_tui.judge.sources import Sources


def save_baseline(file: Path, run: GateRun) -> None:
    """The file only saves time, so a run that cannot be saved is no error."""
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        write_atomically(file, pickle.dumps(replace(run, sources=None, options=None)))  # type: ignore[arg-type]


def load_baseline(file: Path | None, originals: Sources, options: RunOptions) -> GateRun | None:
    """None if there is no such file, or it is damaged or from another version."""
    try:
        run: GateRun | None = pickle.loads(file.read_bytes()) if file else None
        return run and replace(run, sources=originals, options=options)
    except Exception:
        return None
