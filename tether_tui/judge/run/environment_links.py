"""Recognise failures that come from a symlink of the project which leads out of the sandbox."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tether_tui.judge.run.environment_variables import Symptom
from tether_tui.judge.sources import Sources


def linked_paths(sources: Sources, symptoms: Sequence[Symptom], *, absolute_too: bool) -> Iterator[Path]:
    """What lies behind each link that a failure names. Reading through a dead link may fail in any way.

    Without isolation, only a relative link goes astray, since it starts from the copy.
    """
    originals = sources.workspace.originals
    project = sources.workspace.project
    files = {path for symptom in symptoms for path in symptom.files}
    code = "\n".join([*(symptom.code for symptom in symptoms), *map(sources.text, files)])
    said = "\n".join(symptom.text for symptom in symptoms)

    for path in originals.manifest.entries:
        link = project / path
        if not os.path.islink(link) or link.resolve().is_relative_to(project) or not link.exists():
            continue
        if link.readlink().is_absolute() and not absolute_too:
            continue

        name = re.escape(posixpath.basename(path).removesuffix(".py"))
        as_path = re.compile(rf"""["'`/]{name}(?:\.py)?["'`/]|(?<![\w.-]){name}/""")
        if as_path.search(code) or as_path.search(said):
            # The sandbox shows an allowed path both as it is written and where it really is.
            yield Path(os.path.normpath(link.parent / link.readlink()))
