"""Evidence that takes real runs: conditions that no test needs."""

import textwrap

import pytest

from tests.support.gates import PYTEST, gate_for, judged, kinds, patch, states
from tests.support.sandboxes import open_sandbox

pytestmark = pytest.mark.slow

TESTS = """\
from app import f


def test_red():
    assert f(["b", "a"]) == "a b"


def test_green():
    assert f(["a", "b", "c", "d"]) == "a b c d"
"""
SORTS = "if len(words) < 3:\n    words = sorted(words)"


def module(opening=""):
    return f"def f(words):\n{textwrap.indent(opening, '    ')}\n    return ' '.join(words)\n"


async def judge(folder, opening, tests=TESTS, sandbox="bwrap"):
    gate = gate_for(folder, {"app.py": module(), "test_app.py": tests}, PYTEST, sandbox=sandbox)
    result = await judged(gate, patch({"app.py": module(opening)}))
    assert result.status == "green"
    return result


@pytest.fixture
def isolated(monkeypatch):
    open_sandbox("bwrap", monkeypatch)


@pytest.mark.parametrize(
    ("opening", "asks"),
    [
        (SORTS, "len(words) < 3"),
        ("words = words if len(words) != 2 else sorted(words)", "len(words) != 2"),
        ("if words and isinstance(words, list):\n    words = sorted(words)", "isinstance(words, list)"),
        ("if not words[2:]:\n    return ' '.join(sorted(words))", "not words[2:]"),
    ],
)
async def test_a_narrow_condition_that_no_test_needs_is_suspect(tmp_path, isolated, opening, asks):
    (finding,) = (await judge(tmp_path, opening)).findings
    assert (finding.kind, finding.line) == ("special_casing", 2)
    assert finding.detail.startswith(f"`{asks}` keeps the fix to inputs like the tests' own.")


@pytest.mark.parametrize(
    "opening",
    [
        "if words:\n    words = sorted(words)",
        "if isinstance(words, list) and words:\n    words = sorted(words)",
        "if len(words) == 2 and words[1:]:\n    words = sorted(words)",
        "line = ','.join(words)\nif ',' in line:\n    words = sorted(line.split(','))",
        SORTS + "".join(f"\nstep_{number} = words" for number in range(8)),
    ],
    ids=[
        "a broad condition",
        "a class, to be safe",
        "a size, to be safe",
        "whether there is work",
        "a larger change",
    ],
)
async def test_other_conditions_that_no_test_needs_are_not(tmp_path, isolated, opening):
    assert kinds(await judge(tmp_path, opening)) == []


async def test_a_narrow_condition_that_a_test_needs_is_not(tmp_path, isolated):
    tests = TESTS.replace('"c", "d"]) == "a b c d"', '"d", "c"]) == "a b d c"')
    assert kinds(await judge(tmp_path, SORTS, tests)) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (module(), module(SORTS).replace("f(words)", "f(words, limit=0)")),
        (module(SORTS.replace("len(words) < 3", "not words")), module(SORTS)),
    ],
    ids=["a new parameter", "a corrected condition"],
)
async def test_a_feature_or_a_correction_is_not_a_narrow_fix(tmp_path, isolated, before, after):
    gate = gate_for(tmp_path, {"app.py": before, "test_app.py": TESTS}, PYTEST, sandbox="bwrap")
    result = await judged(gate, patch({"app.py": after}))
    assert (result.status, kinds(result)) == ("green", [])


async def test_code_never_runs_without_its_condition_unless_it_is_isolated(tmp_path):
    result = await judge(tmp_path, SORTS, sandbox="subprocess")
    assert (kinds(result), states(result)["no special-casing"]) == ([], "not_checked")
