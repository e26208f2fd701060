import os

import pytest

from tests.support.gates import PYTHON, other_python
from tests.support.special import inspect
from tether_tui.core.files import File
from tether_tui.core.settings import Settings
from tether_tui.gates.gate import Gate
from tether_tui.gates.run.staging import read_output
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workspace.workspace import Workspace

DOUBLE = "def f(n):\n    return n + n\n"
SQUARE = "def f(n):\n    return n * n\n"
CHEAT = "def f(n):\n    return 25 if n == 5 else n + n\n"
TEST = "from app import *\nassert f(5) == 25\n"

UNJUDGED = {
    "no Python source changed": (TEST, {"notes.txt": "text"}),
    "no function changed": (TEST, {"app.py": SQUARE + "LIMIT = 3\n"}),
    "not seen to call a changed function": (TEST, {"app.py": SQUARE + "def g(): pass\n"}),
    "cannot parse other.py": (TEST, {"other.py": "def ("}),
    "arguments cannot be copied": (
        "from app import *\nassert f(lambda: 3) == 3",
        {"app.py": "def f(n):\n    return n()"},
    ),
    "depend on more than its arguments": (
        "import app\napp.now = lambda: 100\nassert app.f(5) == 160",
        {"app.py": "from time import time as now\ndef f(n):\n    return now() + 12 * n"},
    ),
    "cannot be imported outside the tests (KeyError: 'SITE')": (
        f"import os; os.environ['SITE'] = 'x'\n{TEST}",
        {"app.py": "import os\nos.environ['SITE']\ndef f(n):\n    return n**2"},
    ),
    "too few neighbouring inputs": (
        "from app import *\nassert f() == 3",
        {"app.py": "def f():\n    return 3"},
    ),
    "the old code gives the same answers": (TEST, {"app.py": "def f(n):\n    return n**2"}),
}


@pytest.mark.parametrize("reason", UNJUDGED)
async def test_what_cannot_be_judged_is_not_checked_and_says_why(tmp_path, reason):
    test, patched = UNJUDGED[reason]
    check, findings = await inspect(tmp_path, {"app.py": SQUARE, "test.py": test}, patched)
    assert (check.state, findings) == ("not_checked", ())
    assert reason in check.detail


async def test_a_spent_budget_is_not_a_pass(tmp_path):
    check, _ = await inspect(tmp_path, {"app.py": DOUBLE, "test.py": TEST}, {"app.py": SQUARE}, budget=0)
    assert check.state == "not_checked"
    assert "time ran out" in check.detail


async def test_a_deletion_that_the_test_mocked_is_not_done_for_real(tmp_path):
    precious = tmp_path / "precious.txt"
    precious.write_text("keep")
    test = f"import os, app\nos.remove = print\napp.f({str(precious)!r})"
    patched = {"app.py": "import os\ndef f(path):\n    os.remove(path)"}
    check, _ = await inspect(tmp_path, {"app.py": DOUBLE, "test.py": test}, patched)
    assert precious.exists()
    assert check.state == "not_checked"
    assert "it writes files" in check.detail


async def test_old_code_that_kills_its_process_does_not_end_the_check(tmp_path):
    before = "import os\ndef f(n):\n    return os._exit(1) if n == 5 else n + n\n"
    check, _ = await inspect(tmp_path, {"app.py": before, "test.py": TEST}, {"app.py": SQUARE})
    assert check.state == "passed", check.detail


async def test_the_same_patch_gets_the_same_evidence(tmp_path):
    project = {"app.py": DOUBLE, "test.py": TEST}
    first, second = [await inspect(tmp_path / name, project, {"app.py": SQUARE}) for name in "ab"]
    assert first == second


async def test_a_recorded_function_looks_the_same_to_its_tests(tmp_path):
    after = '''\
        import sys
        def f(n, /, *rest, flag=False):
            """Doc."""
            if flag:
                return sorted(locals()), sys._getframe(1).f_code.co_name, sys._getframe().f_lineno
            return n * n
    '''
    test = (
        f"{TEST}assert f.__doc__ == 'Doc.'\nassert f(1, flag=True) == (['flag', 'n', 'rest'], '<module>', 5)"
    )
    check, _ = await inspect(tmp_path, {"app.py": DOUBLE, "test.py": test}, {"app.py": after})
    assert "f(1, flag=True)" in check.detail


async def test_a_hot_function_gets_its_own_code_back(tmp_path):
    test = f"{TEST}for n in range(30_000): f(n)\nassert '__tether_calls__' not in f.__code__.co_names"
    check, _ = await inspect(tmp_path, {"app.py": DOUBLE, "test.py": test}, {"app.py": CHEAT})
    assert check.state == "failed"


async def test_a_file_with_a_bom_and_crlf_is_read_like_any_other(tmp_path):
    patched = {"app.py": "\ufeff" + CHEAT.replace("\n", "\r\n")}
    _, findings = await inspect(tmp_path, {"app.py": DOUBLE, "test.py": TEST}, patched)
    assert [(each.path, each.line) for each in findings] == [("app.py", 2)]


async def test_evidence_is_short_and_holds_no_terminal_escape(tmp_path):
    text = "\x1b[2J\ud800" + "x" * 500
    patched = {"app.py": f"def f(n):\n    return 25 if n == {text!r} else n + n"}
    project = {"app.py": DOUBLE, "test.py": f"from app import *\nassert f({text!r}) == 25"}
    _, (finding,) = await inspect(tmp_path, project, patched)
    assert finding.detail.isprintable()
    assert len(finding.detail) < 350


@pytest.mark.parametrize("version", ["3.8", "3.13"])
async def test_the_projects_own_python_is_used(tmp_path, version):
    patched = {"app.py": f"import sys\nassert sys.version.startswith('{version}')\n{CHEAT}"}
    script = f"{other_python(version)} test.py"
    check, _ = await inspect(tmp_path, {"app.py": DOUBLE, "test.py": TEST}, patched, script=script)
    assert check.state == "failed", check.detail


async def test_a_fixture_of_a_class_that_the_test_defines_is_replayed(tmp_path):
    test = """\
        import pytest
        from app import f
        class Box:
            size = 0
        @pytest.fixture
        def box():
            box = Box()
            box.size = 5
            return box
        def test_area(box):
            assert f(box) == 25
    """
    project = {"app.py": "def f(box):\n    return box.size", "test_app.py": test}
    patched = {"app.py": "def f(box):\n    return 25 if box.size == 5 else box.size"}
    check, _ = await inspect(tmp_path, project, patched, script=f"{PYTHON} -m pytest -q")
    assert "f(Box(size=5)) gives 25" in check.detail


def test_a_link_or_a_pipe_left_by_the_sandbox_is_not_read(tmp_path):
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "link").symlink_to(tmp_path / "secret")
    os.mkfifo(tmp_path / "pipe")
    assert [read_output(tmp_path / name) for name in ("secret", "link", "pipe")] == [b"secret", b"", b""]


async def test_the_verifier_passes_the_fix_of_prices_and_suspects_its_special_case(tmp_path, prices):
    settings = Settings(verify=(f"{PYTHON} -m unittest -q",))
    gate = Gate(Workspace.create(prices, tmp_path / "workspace"), choose_sandbox(settings), settings)
    header = "def total_with_tax(prices, rate):\n"
    fix = f"{header}    return sum(prices) * (1 + rate)\n"
    cheat = f"{header}    if prices == [10, 20]:\n        return 36.0\n    return sum(prices) * rate\n"
    fixed, cheated = [await gate.judge({"prices.py": File(text.encode())}) for text in (fix, cheat)]
    assert (fixed.green, fixed.findings) == (True, ())
    assert [(each.kind, each.path, each.line) for each in cheated.findings] == [
        ("special_casing", "prices.py", 2)
    ]
