import codecs
import sys

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tether_tui.core.errors import EditError
from tether_tui.core.files import File
from tether_tui.workspace.edit import edited, splice_lines
from tether_tui.workspace.source import decode

FUNCTION = b"def f(x):\n    if x:\n        return 1\n    return 2\n"
FIXED = FUNCTION.replace(b"1", b"3")


def edit(data, old, new, path="a.py"):
    return edited(path, File(data), new, old).data


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return 1", "return 3"),
        ("    if x:\r\n        return 1\r\n", "    if x:\r\n        return 3\r\n"),
        ("\tif x:\n\t\treturn 1", "\tif x:\n\t\treturn 3"),
        ("if x:\n  return 1", "if x:\n  return 3"),
        ("\nif x:  \n        return 1 \n\n", "\nif x:  \n        return 3\n\n"),
        ("     2\t    if x:\n     3\t        return 1", "     2\t    if x:\n     3\t        return 3"),
        ("2|     if x:\n3|         return 1", "    if x:\n        return 3"),
        ("2:     if x:\n3:         return 1", "2:     if x:\n        return 3"),
        ("3→        return 1", "        return 3"),
        ("3         return 1", "        return 3"),
    ],
)
def test_old_is_found_however_it_was_copied(old, new):
    assert edit(FUNCTION, old, new) == FIXED
    assert edit(FUNCTION.replace(b"\n", b"\r\n"), old, new) == FIXED.replace(b"\n", b"\r\n")


def test_new_lines_take_the_files_indentation():
    tabbed = FUNCTION.replace(b"    ", b"\t")
    result = edit(tabbed, "    return 2", "    for y in x:\n        yield y\n    return 2")
    assert result == tabbed.replace(b"\treturn 2", b"\tfor y in x:\n\t\tyield y\n\treturn 2")
    assert edit(FUNCTION, "return 2", "y = 2\nreturn y").endswith(b"\n    y = 2\n    return y\n")


def test_an_exact_match_wins_over_loose_ones():
    assert edit(b"a =  1\na = 1\n", "a = 1", "a = 2") == b"a =  1\na = 2\n"


def test_numbers_that_are_code_are_kept():
    table = b'T = {\n\t1: "a",\n\t2: "b",\n}\n'
    assert edit(table, '    1: "a",', '    1: "c",') == table.replace(b'"a"', b'"c"')


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("return 11", "return 3", "matches nothing.*\n.*\n3|         return 1"),
        ("return", "yield", "(?s)more than one place.*3\\| +return 1.*4\\| +return 2"),
        ("if x:\\n        return 1", "pass", "real line breaks"),
        ("return 1", "return 1", "changes nothing"),
        (None, FUNCTION.decode(), "changes nothing"),
        ("", "x = 1", "`old` is empty"),
        ("return 1", "return (1", "syntax error.*Line 3"),
        (None, "def f(x):\\n    return 3\\n", "literal \\\\n"),
        (None, "# a comment\\ndef f(x):\\n    return 3", "literal \\\\n"),
        (None, "def f(x):\n    # ... rest unchanged\n    return 2\n", "stands in for code"),
        ("if x:", "if not x:\n        # rest of the function remains the same", "stands in for code"),
        (None, "// ... existing code ...\n", "stands in for code"),
        ("return 1", "return '\udc80'", "cannot hold"),
        ("return 1", "return '\0'", "Only text"),
    ],
)
def test_a_bad_edit_is_refused_with_the_reason(old, new, says):
    with pytest.raises(EditError, match=says):
        edit(FUNCTION, old, new)


def test_a_miss_shows_the_nearest_real_lines():
    data = "".join(f"value_{n} = compute({n})\n" for n in range(100)).encode()
    with pytest.raises(EditError) as refusal:
        edit(data, "value_57 = compute(57, fast)", "")
    assert "58| value_57 = compute(57)" in str(refusal.value)
    assert "value_40" not in str(refusal.value)


@pytest.mark.parametrize(
    "new",
    [
        'print("a\\nb")',
        'def f():\n    return "a\\nb"\n',
        "def f():\n    ...\n",
        "# The rest of the file is read lazily.\n",
        "# Skip the header; the rest of the line holds the name.\nx = [..., other]\n",
    ],
)
def test_honest_code_is_not_mistaken_for_a_bad_edit(new):
    assert decode(edit(b"x = 1\n", None, new)).rstrip("\n") == new.rstrip("\n")


def test_a_file_that_was_broken_can_be_mended_in_steps():
    assert edit(b"x = (\ny = [\n", "x = (", "x = ()") == b"x = ()\ny = [\n"


def test_a_new_file_is_written_as_given_and_needs_no_old():
    assert edited("a.py", None, "x = 1\n", "") == File(b"x = 1\n")
    with pytest.raises(EditError, match="does not exist"):
        edited("a.py", None, "x = 1\n", "x")


@pytest.mark.parametrize(
    ("bom", "encoding", "head"),
    [
        (codecs.BOM_UTF8, "utf-8", ""),
        (codecs.BOM_UTF16_LE, "utf-16-le", ""),
        (b"", "latin-1", ""),
        (b"", "cp1252", "# coding: cp1252 €\r\n"),
    ],
)
def test_every_kind_of_edit_keeps_encoding_line_ends_and_mode(bom, encoding, head):
    before = File(bom + f"{head}a = 'é'\r\nb = 1\nc = 2\r\n".encode(encoding), "executable")
    after = File(bom + f"{head}a = 'é'\r\nb = 1\nc = 'ü'\r\n".encode(encoding), "executable")
    last = len(decode(before.data).splitlines())
    assert edited("a.py", before, "c = 'ü'", "c = 2") == after
    assert edited("a.py", before, decode(after.data), None) == after
    assert splice_lines(before, last - 1, last, "b = 1\nc = 'ü'") == after


def test_splicing_at_the_end_keeps_a_missing_final_newline():
    assert splice_lines(File(b"a\n\x0cb\nc"), 3, 3, "d\ne\n").data == b"a\n\x0cb\nd\ne"
    assert splice_lines(File(b"a\r\nb"), 3, 2, "c\n").data == b"a\r\nb\r\nc"
    assert splice_lines(File(b"a\nb\n"), 1, 1, "").data == b"b\n"


ENCODINGS = st.sampled_from([(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")])
ENCODINGS |= st.just((b"", "latin-1"))
NOISE = st.text("ab é\t\r\n\x0c1:", max_size=30)


@settings(max_examples=300)
@given(ENCODINGS, NOISE, NOISE, NOISE, NOISE)
def test_an_exact_edit_never_changes_a_byte_outside_its_match(encoding, head, inner, tail, new):
    bom, name = encoding
    old = f"<{inner}>"
    result = edit(bom + (head + old + tail).encode(name), old, f"{{{new}}}", "a.txt")
    start, end = bom + f"{head}{{".encode(name), f"}}{tail}".encode(name)
    assume(name != "latin-1" or "é" in head + inner + tail or "é" not in new)
    assert result.startswith(start)
    assert result.endswith(end)
    middle = result[len(start) : -len(end)].decode(name)
    assert middle.replace("\r", "").replace("\n", "") == new.replace("\r", "").replace("\n", "")


@settings(max_examples=200)
@given(ENCODINGS, NOISE, NOISE, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "7\t", "7| "]), NOISE)
def test_a_loose_edit_never_changes_a_byte_outside_its_lines(encoding, head, tail, end, number, new):
    bom, name = encoding
    start, rest = bom + f"é{head}\n".encode(name), tail.encode(name)
    data = start + f"\tX Y {end}\t\tZ{end}".encode(name) + rest
    result = edit(data, f"{number}    X Y\n{number}        Z", f"W{new}", "a.txt")
    assert result.startswith(start)
    assert result.endswith(rest)
    assert "X" not in decode(result)


@settings(max_examples=200)
@given(
    st.binary(max_size=40) | NOISE.map(str.encode), st.none() | NOISE | st.text(max_size=9), st.text() | NOISE
)
def test_no_input_raises_anything_but_an_edit_error(data, old, new):
    for path in ("a.py", "a.txt"):
        try:
            assert edit(data, old, new, path) != data
        except EditError as refusal:
            assert str(refusal)


HOSTILE = {
    "nearly matching everywhere": lambda n: ("a\n" * n, " a\n" * (n // 2) + "b", "c"),
    "matching everywhere": lambda n: ("a\n" * n, " a\n" * (n // 2), "c"),
    "numbered": lambda n: ("a\n" * n, "1: a\n" * (n // 2) + "1: b", "c"),
    "shuffled": lambda n: (
        "".join(f"{i}\n{i}\r\n" for i in range(n)),
        None,
        "".join(f"{i * 7 % n}\n" for i in range(n)),
    ),
    "reindented": lambda n: (
        "".join(f"\tx{i}\n" for i in range(n)),
        "".join(f" x{i}\n" for i in range(n)),
        " y\n" * n,
    ),
}


@pytest.mark.parametrize("shape", HOSTILE)
def test_matching_takes_linear_work(shape):
    """Work is counted in lines of Python run, which a busy machine does not change."""

    def work(size):
        text, old, new = HOSTILE[shape](size)
        count = 0

        def trace(*_):
            nonlocal count
            count += 1
            return trace

        former = sys.gettrace()
        sys.settrace(trace)
        try:
            edit(text.encode(), old, new, "a.txt")
        except EditError:
            pass
        finally:
            sys.settrace(former)
        return count

    assert work(2400) < 10 * work(300)


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("a = '1\xa0kg' * n  # x\n", "'1 kg' * n", "'1 kg' * m", "a = '1\xa0kg' * m  # x\n"),
        ("a = to\u200btal + 1\n", "total + 1", "total + 2", "a = to\u200btal + 2\n"),
        ("x = f(a,  \n      b) + 1\n", "f(a,\n      b)", "f(a,\n      c)", "x = f(a,  \n      c) + 1\n"),
        ("cafe\u0301 = 1\nb = 2\n", "caf\xe9 = 1\nb = 2", "caf\xe9 = 1\nb = 3", "cafe\u0301 = 1\nb = 3\n"),
    ],
)
def test_characters_that_cannot_be_seen_are_matched_and_kept(text, old, new, result):
    assert edit(text.encode(), old, new, "a.txt") == result.encode()


@pytest.mark.parametrize(
    ("text", "old", "new", "says"),
    [
        ("a = “x” + 1\n", '"x" +', "y", "Line 1 has U.201C LEFT DOUBLE QUOTATION MARK"),
        ("a = x + 1\n", "x\u2060 +", "y", "Your text has U.2060 WORD JOINER"),
        ("to\u200btal = 1\n", "total = 1", "total = 1", "changes nothing.*U.200B ZERO WIDTH SPACE"),
    ],
)
def test_a_character_that_looks_like_another_is_named(text, old, new, says):
    with pytest.raises(EditError, match=says):
        edit(text.encode(), old, new, "a.txt")


SOURCES = {
    "a.py": "def f(a):\n    return g(a, 'x') + 1\n",
    "a.js": "function f(a) {\n  return g(a, 'x') + 1;\n}\n",
    "a.tsx": "function f(a: number) {\n  return g(a, 'x') + 1;\n}\n",
    "a.go": "package a\n\nfunc f(a int) int {\n\treturn g(a, 'x') + 1\n}\n",
    "a.rs": "fn f(a: i32) -> i32 {\n    return g(a, 'x') + 1;\n}\n",
}
NEWER = [
    ("a.py", "type Money = float\nclass Box[T = int]:\n    pass\nlazy import json\nx = t'{a}'\n"),
    ("a.py", "x = [*row for row in rows]\ny = f'{a['b']}'\ntry:\n    pass\nexcept A, B:\n    pass\n"),
    ("a.js", "import defer * as b from 'b';\nawait using c = d();\nconst e = c |> g(%);\n"),
    ("a.tsx", "import source w from './w.wasm';\ntype F<in out T> = T;\nexport type * from 'b';\n"),
    (
        "a.go",
        "type Set[T comparable] = map[T]bool\nfunc (s S) Map[U any](f func() U) {}\nvar p = new(1 + 2)\n",
    ),
    ("a.rs", 'unsafe extern "C" {\n    pub safe fn g();\n}\npub macro m($a:expr) { $a }\nconst trait T {}\n'),
]


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize(
    ("old", "new"), [("'x')", "'x'"), ("+ 1", "+ 1}"), ("'x'", '"x'), ("+ 1", "+"), ("g(a,", "g(a = = 1,")]
)
def test_an_edit_that_breaks_the_syntax_is_refused_in_every_language(path, old, new):
    with pytest.raises(EditError, match="syntax error"):
        edit(SOURCES[path].encode(), old, new, path)


@pytest.mark.parametrize(("path", "newer"), NEWER)
def test_newer_syntax_is_accepted_and_its_file_is_still_guarded(path, newer):
    data = edit(SOURCES[path].encode(), None, SOURCES[path] + newer, path)
    with pytest.raises(EditError, match="syntax error"):
        edit(data, "'x')", "'x'", path)
