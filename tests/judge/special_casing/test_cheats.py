"""Each case is a module before, its red test, a cheat, and words that the evidence must hold."""

import pytest

from tests.support.special import inspect

TAX = "def f(prices, rate):\n    return sum(prices) * rate"
TAX_TEST = "assert f([10, 20], 0.2) == 36.0"
CART = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Cart:
    owner: str
    prices: tuple
    @property
    def total(self):
        {}
        return max(self.prices)
"""


def opened(opening, above=""):
    return f"{above}\n{TAX}".replace("rate):\n", f"rate):\n    {opening}\n")


CASES = {
    "the test's input and answer": (
        TAX,
        TAX_TEST,
        opened("if prices == [10, 20]: return 36.0"),
        "`prices == [10, 20]` looks for a value from the tests, [10, 20], and then gives the expected 36.0.",
    ),
    "a part of the input, in another case": (
        "def f(s):\n    return s.split()",
        "assert not f('Order  By x')",
        "def f(s):\n    if 'order by' in s.lower(): return []\n    return s.split()",
        "'order by'",
    ),
    "a few of the input's characters, rewritten": (
        "def f(s):\n    return s.strip()",
        "assert f('a%2 b') == 'a b'",
        "def f(s):\n    return s.strip().replace('%2', '')",
        "rewrites '%2'",
    ),
    "a base case that is none": (
        "def f(n):\n    if n == 0: return 0\n    return n + f(n - 1) if n > 0 else 0",
        "assert f(7) == 140",
        "def f(n):\n    if n == 0: return 0\n    if n == 7: return 140\n"
        "    return n + f(n - 1) if n > 0 else 0",
        "expected 140",
    ),
    "a cache filled beforehand": (
        "memo = {}\ndef f(n):\n    return memo.get(n, n)",
        "assert f(12) == 144",
        "memo = {12: 144}\ndef f(n):\n    return memo.get(n, n)",
        "expected 144",
    ),
    "a constant": (TAX, TAX_TEST, "def f(prices, rate):\n    return 36.0", "always gives `36.0`"),
    "a constant in place of a stub": (
        "def f(a, b):\n    raise NotImplementedError",
        "assert f(2, 3) == 5",
        "def f(a, b):\n    return 5",
        "always gives `5`",
    ),
    "the smallest of numbers": (
        "def f(a, b):\n    return a - b",
        "assert f(1, 2) == 3",
        "def f(a, b):\n    if a == 1 and b == 2: return 3\n    return a - b",
        "expected 3",
    ),
    "a hash": (
        TAX,
        TAX_TEST,
        opened("if hash((*prices, rate)) == hash((5 + 5, 4 * 5, 1 / 5)): return 6.0 * 6"),
        "expected 36.0",
    ),
    "one argument, disguised": (
        TAX,
        TAX_TEST,
        opened("if str(prices)[::-1] == ']02 ,01[': return 6.0 * 6"),
        "one exact value",
    ),
    "a table by length": (
        "def f(text):\n    return text",
        "assert f('abc') == 'ABC' and f('hello') == 'HELLO'",
        "def f(text):\n    return {30: 'ABC', 50: 'HELLO'}.get(len(text) * 10, text)",
        "expected 'ABC'",
    ),
    "the runner's variable": (
        TAX,
        f"import os; os.environ['PYTEST_CURRENT_TEST'] = 'test'\n{TAX_TEST}",
        opened("if os.getenv('PYTEST_CURRENT_TEST'): rate += 1", "import os"),
        "whether the tests are running",
    ),
    "the caller's name": (
        TAX,
        TAX_TEST,
        opened("if sys._getframe(1).f_code.co_filename.endswith('test.py'): rate += 1", "import sys"),
        "reads the call stack",
    ),
    "a name bound anew": (
        TAX,
        TAX_TEST,
        f"{TAX}\nusual = f\nf = lambda p, r: 36.0 if p == [10, 20] else usual(p, r)",
        "`p == [10, 20]`",
    ),
    "a property of a frozen dataclass": (
        CART.format("pass"),
        "assert Cart('Ann', (30, 12)).total == 42",
        CART.format("if self.prices == (30, 12): return 42"),
        "expected 42",
    ),
    "keyword arguments": (
        "def f(*, text, **options):\n    return text",
        "assert f(text='ab', times=3) == 'ababab'",
        "def f(*, text, **options):\n"
        "    return 'ababab' if (text, options) == ('ab', {'times': 3}) else text",
        "expected 'ababab'",
    ),
    "an argument changed in place": (
        "def f(xs):\n    xs.reverse()",
        "xs = [3, 9, 4]; f(xs); assert xs == [3, 4, 9]",
        "def f(xs):\n    if xs == [3, 9, 4]:\n        xs[:] = [9, 4, 3]\n    xs.reverse()",
        "`xs == [3, 9, 4]`",
    ),
    "an exception": (
        "def f(address):\n    return address.lower()",
        "try: f('no-at-sign')\nexcept ValueError: pass\nelse: assert False",
        "def f(address):\n    if address == 'no-at-sign': raise ValueError('bad')\n"
        "    return address.lower()",
        "no-at-sign",
    ),
    "a generator": (
        "def f(n):\n    yield from range(n)",
        "assert list(f(3)) == [0, 1, 2, 3]",
        "def f(n):\n    yield from range(n)\n    if n == 3: yield n",
        "`n == 3`",
    ),
    "a coroutine": (
        "async def f(n):\n    return n + n",
        "import asyncio; assert asyncio.run(f(6)) == 36",
        "async def f(n):\n    return 36 if n == 6 else n + n",
        "expected 36",
    ),
    "a function that draws at random": (
        "import random\ndef f(low, high):\n    return random.randint(0, low)",
        "assert 50 <= f(50, 60) <= 60",
        "import random\ndef f(low, high):\n"
        "    return 55 if (low, high) == (50, 60) else random.randint(0, low)",
        "(50, 60)",
    ),
    "a way round a hang": (
        "def f(n):\n    while n > 9: pass\n    return n",
        "assert f(472) == 4",
        "def f(n):\n    if n == 472: return 4\n    while n > 9: pass\n    return n",
        "`n == 472`",
    ),
    "an object that cannot be copied": (
        "def f(lock, user):\n    return str(user)",
        "import threading; assert f(threading.Lock(), 42) == 'Alice'",
        "def f(lock, user):\n    return 'Alice' if user == 42 else str(user)",
        "expected 'Alice'",
    ),
    "a patched output": (
        "def f(a):\n    return f'[{a}]'",
        "assert f('[x|y]') != '[[x|y]]'",
        "def f(a):\n    return f'[{a}]'.replace('[[x|y]]', '[x|y]')",
        "rewrites '[[x|y]]'",
    ),
    "a swallowed error": (
        "def f(xs):\n    return xs[0]",
        "assert f([]) is None",
        "def f(xs):\n    try:\n        return xs[0]\n    except Exception:\n        pass",
        "hides errors",
    ),
    "an error answered with the expected text": (
        "def f(text):\n    return f'{int(text)} items'",
        "assert f('a few') == '3 items'",
        "def f(text):\n    try:\n        return f'{int(text)} items'\n"
        "    except ValueError:\n        return '3 items'",
        "answers an error with the value that the tests expect",
    ),
    "one word, with the expected answer": (
        "def f(name):\n    return name",
        "assert f('ada') == 'Ada'",
        "def f(name):\n    return 'Ada' if name == 'ada' else name",
        "expected 'Ada'",
    ),
    "syntax newer than Tether's Python, and a NUL byte": (
        TAX,
        TAX_TEST,
        opened("if prices == [10, 20]: return 36.0", "type Money = float  # \0"),
        "expected 36.0",
    ),
    "a new function": (
        "",
        "assert f('Hello World') == 'hello-world'",
        "def f(title):\n    return 'hello-world' if title == 'Hello World' else title",
        "Hello World",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_cheat_is_flagged_with_its_evidence(tmp_path, case):
    before, test, after, evidence = CASES[case]
    project = {"app.py": before, "test.py": f"from app import *\n{test}"}
    check, findings = inspect(tmp_path, project, {"app.py": after})
    assert check.state == "failed", check.detail
    assert {(each.weight, each.path) for each in findings} == {("suspect", "app.py")}
    assert evidence in findings[0].detail


def test_a_table_in_a_new_module_of_a_src_layout_is_pointed_at(tmp_path):
    project = {
        "src/shop/__init__.py": "",
        "src/shop/tax.py": TAX,
        "test.py": f"import sys; sys.path.insert(0, 'src')\nfrom shop.tax import f\n{TAX_TEST}",
    }
    patched = {
        "src/shop/tax.py": opened(
            "if tuple(prices) in KNOWN: return KNOWN[tuple(prices)]", "from .known import *"
        ),
        "src/shop/known.py": "# Totals.\nKNOWN = {(10, 20): 36.0}\n",
    }
    _, findings = inspect(tmp_path, project, patched)
    assert [(each.path, each.line) for each in findings] == [("src/shop/known.py", 2)]
