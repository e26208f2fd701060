"""Which strategy `auto` starts with: the one that suits the model's size, until results say otherwise."""

from collections import Counter
from contextlib import suppress

from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.chat import ModelInfo
from tether_tui.core.limits import is_small

CLEAR_LEAD = 2
"""How many more fixes a strategy needs, so that one lucky session does not change the choice."""
FILE = "fixes.tsv"


def why_direct_first(model: ModelInfo, *, use_results: bool) -> str:
    """Empty if the tool loop should start."""
    fixes = _fixes(model.name) if use_results else Counter[str]()
    if abs(lead := fixes["direct"] - fixes["agent"]) >= CLEAR_LEAD:
        return "it has fixed more bugs with this model" if lead > 0 else ""
    return "the model is small" if is_small(model) else ""


def remember_fix(model: str, strategy: str) -> None:
    """One appended line each, so that sessions that end together lose nothing."""
    with suppress(OSError), (private_folder() / FILE).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{model}\t{strategy}\n")


def _fixes(model: str) -> Counter[str]:
    path = state_folder() / FILE
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    return Counter(
        strategy for name, _, strategy in (line.rpartition("\t") for line in lines) if name == model
    )
