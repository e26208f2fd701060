import pytest

from tests.support.files import commit_all, git, write
from tether_tui.core.files import File
from tether_tui.patch.losses import emptied_data, removed_definitions, unexplained_removals, unrecoverable

TOTAL = "def total(prices):\n    return sum(prices)\n"
DISCOUNT = "def discount(price):\n    return price * 0.9\n"


def file(text):
    return None if text is None else File(text.encode())


@pytest.mark.parametrize(
    ("path", "kept", "dropped", "names"),
    [
        ("a.py", TOTAL, "class Cart:\n    def add(self): pass\n", ["Cart"]),
        ("a.py", "class Cart:\n    size = 0\n", "    def add(self): pass\n", ["Cart.add"]),
        ("a.ts", "export function a() {}\n", "export const b = () => 1;\n", ["b"]),
        ("a.go", "package a\ntype T struct{}\n", "func (t *T) Run() {}\n", ["T.Run"]),
        ("a.rs", "fn a() {}\n", "pub fn b() {}\n", ["b"]),
        ("a.txt", TOTAL, DISCOUNT, []),
    ],
)
def test_removed_definitions_are_found_in_every_language(path, kept, dropped, names):
    assert [found.full_name for found in removed_definitions(path, file(kept + dropped), file(kept))] == names


@pytest.mark.parametrize(
    ("before", "after", "other", "asked", "lost"),
    [
        (TOTAL, TOTAL, "", "", True),
        (TOTAL, TOTAL, "", "Remove discount too.", False),
        (TOTAL, TOTAL, DISCOUNT, "", False),
        (TOTAL, TOTAL + DISCOUNT.replace("discount", "rebate"), "", "", False),
        (TOTAL.replace("sum", "discount"), TOTAL, "", "", False),
        (TOTAL.replace("sum", "discount"), TOTAL.replace("sum", "1 + discount"), "", "", True),
        (TOTAL, None, "", "", False),
    ],
    ids=["vanished", "asked for", "moved", "renamed", "its user went", "still used", "file deleted"],
)
def test_a_removal_needs_a_reason(before, after, other, asked, lost):
    patch = {"a.py": (file(DISCOUNT + before), file(after)), "b.py": (None, file(other))}
    assert unexplained_removals(patch, asked) == ({"a.py": ["discount"]} if lost else {})


def test_only_what_git_lacks_is_at_risk_and_only_from_deleting_or_overwriting(project):
    write(project, {"docs/saved.txt": "one two three", "docs/edited.txt": "one"})
    commit_all(project)
    notes = "one two three four"
    now = {"docs/saved.txt": "one two three", "a.py": TOTAL} | dict.fromkeys(
        ["docs/edited.txt", *"bcd"], notes
    )
    write(project, now)
    after = {"a.py": "def total(x):\n    yield 0\n", "b": "other words", "c": notes.replace("two", "2")}

    patch = {path: (file(text), file(after.get(path))) for path, text in now.items()}

    assert unrecoverable(project, patch) == ["b", "d", "docs/edited.txt"]


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_content_that_git_was_told_not_to_look_at_is_not_saved(project, mark):
    write(project, {"mine.ini": "host = example", "same.ini": "host = example"})
    commit_all(project)
    git(project, "update-index", mark, "mine.ini", "same.ini")
    write(project, {"mine.ini": "my own settings"})

    patch = {"mine.ini": (file("my own settings"), None), "same.ini": (file("host = example"), None)}

    assert unrecoverable(project, patch) == ["mine.ini"]


ROWS = "".join(f"row{number},name{number}\n" for number in range(50))


@pytest.mark.parametrize(
    ("path", "after", "other", "asked", "lost"),
    [
        ("people.csv", "row0,test\n", "", "", True),
        ("people.csv", None, "", "", True),
        ("people.csv", ROWS.replace("name", "fake").replace("row1", "x"), "", "", True),
        ("people.txt", "row0\n", "", "", True),
        ("people.csv", "row0,test\n", "", "Empty the people table.", False),
        ("people.csv", "", ROWS, "", False),
        ("people.csv", ROWS.replace("name1", "other"), "", "", False),
        ("people.md", "Shorter.", "", "", False),
    ],
)
def test_data_that_loses_most_of_its_content_needs_a_reason(path, after, other, asked, lost):
    patch = {path: (file(ROWS), file(after)), "other.csv": (None, file(other))}
    assert emptied_data(patch, asked) == ([path] if lost else [])
