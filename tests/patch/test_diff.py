import subprocess

from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import write
from tests.support.trees import contents
from tether_tui.core.files import File, FileDiff
from tether_tui.patch.diff import diff_file, patch_bytes, patch_from_hunks
from tether_tui.workspace.lines import edits, merge


def test_a_diff_is_text_for_people_whatever_the_encoding():
    diff = diff_file("a", File(b"caf\xe9\r\nold\r\n"), File(b"caf\xe9\r\nnew\r\nmore\r\n"))
    assert diff == FileDiff("a", "modified", "@@ -1,2 +1,3 @@\n café\n-old\n+new\n+more\n", 2, 1)


def test_what_hunks_cannot_show_is_noted():
    assert diff_file("a", None, File(b"\0")) == FileDiff("a", "added", note="binary")
    assert diff_file("a", File(b"a"), File(b"a", "executable")).note == "now executable"
    assert diff_file("a", File(b"a\n"), File(b"a\r\n")).note == "line ends or encoding changed"
    assert diff_file("a", File(b"a"), File(b"a")).status == "unchanged"


def test_git_applies_the_patch_to_the_byte(project, create):
    write(
        project,
        {"crlf é.txt": b"a\r\nb\xe9\rc\r\nd", "bin": b"\0old", "gone": "x\n", "hollow": "", "link": "x\n"},
    )
    workspace = create()
    long = workspace.original("docs/long.txt").data
    changes = {
        "crlf é.txt": File(b"a\r\nB\xe9\rc\r\nd\r\n"),
        "docs/long.txt": File(b"first\n" + long.replace(b"line 11\n", b"last")),
        "app.py": File(b"VALUE = 1\n", "executable"),
        "bin": File(bytes(range(256)) * 3),
        'new/"odd" name': File(b"new\n", "executable"),
        "empty": File(b""),
        "link": File(b"app.py", "symlink"),
        "gone": None,
        "hollow": None,
    }
    subprocess.run(["git", "apply"], cwd=project, input=patch_bytes(workspace, changes), check=True)
    workspace.restore(changes)
    assert contents(project) == contents(workspace.tree.root)


LINES = st.lists(st.integers(0, 99).map(str), max_size=150) | st.permutations([str(n) for n in range(70)])


@given(LINES, LINES)
def test_edits_turn_the_old_lines_into_the_new(old, new):
    result = list(old)
    for edit in reversed(edits(old, new)):
        result[edit.start : edit.end] = new[edit.new_start : edit.new_end]
    assert result == new


def test_a_merge_takes_a_shared_edit_once_and_refuses_rival_insertions():
    assert merge(b"a\nb\nc\nd\n", b"A\nb\nc\nd\n", b"A\nb\nc\nD\n") == b"A\nb\nc\nD\n"
    assert merge(b"a\n", b"a\nours\n", b"a\ntheirs\n") is None


def test_a_lone_surrogate_in_a_log_is_replaced():
    patch = patch_from_hunks([FileDiff("a\ud83d\udce9", "added", "@@ -0,0 +1 @@\n+\ud83d\n")])
    assert b"b/a\xef\xbf\xbd\xe9\n" in patch and patch.endswith("+\ufffd\n".encode())
