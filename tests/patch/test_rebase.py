import pytest

from tests.support.files import write
from tether_tui.core.files import File
from tether_tui.patch.rebase import carry_over
from tether_tui.workspace.bases import add_base
from tether_tui.workspace.workspace import Workspace

BASE = "a\nb\nc\nd\ne\n"


@pytest.mark.parametrize(
    ("path", "ours", "theirs", "kept", "rejected"),
    [
        ("f", "A\nb\nc\nd\ne\n", {"f": "a\nb\nc\nd\nE\n"}, {"f": "A\nb\nc\nd\nE\n"}, None),
        ("f", "A\nb\nc\nd\nours\n", {"f": "a\nb\nc\nd\ntheirs\n"}, {"f": "A\nb\nc\nd\ntheirs\n"}, "+ours"),
        ("f", "A\nb\nc\nd\ne\n", {"f": "A\nb\nc\nd\ne\n"}, {}, None),
        ("f", None, {"f": "theirs\n"}, {}, "-a"),
        ("new", "ours\n", {"new": "theirs\n"}, {}, "+ours"),
        ("new", "ours\n", {"new/inside": "theirs\n"}, {}, "+ours"),
        ("new/inside", "ours\n", {"new": "theirs\n"}, {}, "+ours"),
    ],
)
def test_what_fits_is_carried_over_and_the_rest_is_named(tmp_path, path, ours, theirs, kept, rejected):
    write(tmp_path / "project", {"f": BASE})
    old = Workspace.create(tmp_path / "project", tmp_path / "workspace")
    write(tmp_path / "project", theirs)

    carried = carry_over({path: ours and File(ours.encode())}, old, add_base(old, 1))

    assert {name: file.data.decode() for name, file in carried.changes.items()} == kept
    assert [diff.path for diff in carried.rejected] == ([path] if rejected else [])
    assert all(rejected in diff.hunks and "+A" not in diff.hunks for diff in carried.rejected)
