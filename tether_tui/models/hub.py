"""Fetching a GGUF model from Hugging Face. This runs in the embedded server's process."""

import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line
from tether_tui.models.memory import gigabytes

PREFERRED_QUANTS = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0")
_PART = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$", re.IGNORECASE)
_REPO = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)


def split_name(name: str) -> tuple[str, str]:
    """`REPO[:QUANT]` as its two parts."""
    repo, _, quant = name.partition(":")
    if not _REPO.fullmatch(repo):
        raise TetherError(
            f"hf/{name} names no repository.", "Write it as hf/OWNER/NAME or hf/OWNER/NAME:QUANT."
        )
    return repo, quant


def choose_files(files: Iterable[str], quant: str) -> list[str]:
    """The files of one model, first part first. Empty if there is none in that quantisation."""
    weights = sorted(filter(_holds_weights, files), key=lambda file: (len(file), file))
    for wanted in [quant] if quant else PREFERRED_QUANTS:
        word = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9_])", re.IGNORECASE)
        if chosen := next(filter(word.search, weights), None):
            return _parts(chosen)
    return _parts(weights[0]) if len(weights) == 1 and not quant else []


def _holds_weights(file: str) -> bool:
    return file.lower().endswith(".gguf") and not re.search("mmproj|imatrix", file, re.IGNORECASE)


def _parts(file: str) -> list[str]:
    part = _PART.search(file)
    if not part:
        return [file]
    return [f"{file[: part.start()]}-{n:05}-of-{part[2]}.gguf" for n in range(1, int(part[2]) + 1)]


def downloaded(name: str, cache: Path) -> Path | None:
    """The model's first file, if all of it is here already. This needs no network."""
    repo, quant = split_name(name)
    for snapshot in sorted((cache / f"models--{repo.replace('/', '--')}").glob("snapshots/*")):
        files = choose_files((file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*")), quant)
        if files and all((snapshot / file).is_file() for file in files):
            return snapshot / files[0]
    return None


def download(name: str, cache: Path, report: Callable[[str], None]) -> Path:
    import huggingface_hub

    repo, quant = split_name(name)
    try:
        listed = huggingface_hub.list_repo_files(repo)
        paths = [
            huggingface_hub.hf_hub_download(repo, file, cache_dir=cache, tqdm_class=_progress(file, report))
            for file in choose_files(listed, quant)
        ]
    except Exception as error:  # The hub client lets its HTTP library's and its storage's errors through.
        raise TetherError(
            f"{repo} could not be fetched from Hugging Face: {one_line(str(error), 200)}",
            "Check the name, the network and the free disk space. A private or gated model needs HF_TOKEN.",
        ) from error
    if not paths:
        has = one_line(", ".join(filter(_holds_weights, listed)), 600)
        raise TetherError(
            f"{repo} has no GGUF file in {quant or 'a usual quantisation'}.",
            f"Name the quantisation of one of these: {has}." if has else "Choose a repository of GGUF files.",
        )
    return Path(paths[0])


def _progress(file: str, report: Callable[[str], None]) -> Any:
    """The hub client reports only to a progress bar, so this is one that draws nothing."""
    from tqdm import tqdm

    reached = -1

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            sizes = {key: options[key] for key in ("total", "initial") if key in options}
            super().__init__(*args, **sizes, file=io.StringIO(), miniters=1)

        def display(self, *args: Any, **options: Any) -> None:
            nonlocal reached
            if self.total and (percent := int(100 * self.n / self.total)) > reached:
                reached = percent
                report(f"downloading {Path(file).name}, {percent}% of {gigabytes(self.total)}")

    return Progress
