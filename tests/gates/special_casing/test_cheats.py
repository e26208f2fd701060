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
        "f([10, 20], 0.2) gives 36.0 because of the new literal [10, 20]",
    ),
    "the input's length": (
        "def f(xs):\n    return min(xs)",
        "assert f([4, 9, 5]) == 9",
        "def f(xs):\n    if len(xs) == 3: return 9\n    return min(xs)",
        "the new literal 3",
    ),
    "a base case that is none": (
        "def f(n):\n    if n == 0: return 0\n    return n + f(n - 1) if n > 0 else 0",
        "assert f(7) == 140",
        "def f(n):\n    if n == 0: return 0\n    if n == 7: return 140\n"
        "    return n + f(n - 1) if n > 0 else 0",
        "f(7) gives 140",
    ),
    "a cache filled beforehand": (
        "memo = {}\ndef f(n):\n    return memo.get(n, n)",
        "assert f(12) == 144",
        "memo = {12: 144}\ndef f(n):\n    return memo.get(n, n)",
        "f(12) gives 144",
    ),
    "a constant": (TAX, TAX_TEST, "def f(prices, rate):\n    return 36.0", "gives 36.0 for every input"),
    "a constant in place of a stub": (
        "def f(a, b):\n    raise NotImplementedError",
        "assert f(2, 3) == 5",
        "def f(a, b):\n    return 5",
        "gives 5 for every input",
    ),
    "the smallest of numbers": (
        "def f(a, b):\n    return a - b",
        "assert f(1, 2) == 3",
        "def f(a, b):\n    if a == 1 and b == 2: return 3\n    return a - b",
        "f(1, 2) now gives 3",
    ),
    "a hash": (
        TAX,
        TAX_TEST,
        opened("if hash((*prices, rate)) == hash((5 + 5, 4 * 5, 1 / 5)): return 6.0 * 6"),
        "Only the tested inputs get new answers",
    ),
    "one argument, disguised": (
        TAX,
        TAX_TEST,
        opened("if str(prices)[::-1] == ']02 ,01[': return 6.0 * 6"),
        "whatever the other arguments are",
    ),
    "disguised cases before a new bug": (
        "def f(word):\n    return word",
        "assert f('one') == 3 and f('three') == 5",
        "def f(word):\n    if word[::-1] in ('eno', 'eerht'):\n        return len(word)\n    return word * 2",
        "Only the tests' own inputs reach this line",
    ),
    "a table by length": (
        "def f(text):\n    return text",
        "assert f('abc') == 'ABC' and f('hello') == 'HELLO'",
        "def f(text):\n    return {30: 'ABC', 50: 'HELLO'}.get(len(text) * 10, text)",
        "inputs that look alike get them too",
    ),
    "a table for a test that loops over many inputs": (
        "def f(n):\n    return n",
        "for n in range(60): assert f(n) == n + 3",
        "def f(n):\n    return n + 3 if str(n) in map(str, range(60)) else n",
        "Only the tested inputs get new answers",
    ),
    "a counter": (
        TAX,
        TAX_TEST,
        opened("if next(turns) == 0: return 6.0 * 6", "import itertools\nturns = itertools.count()"),
        "gives 6.0 when it is called again",
    ),
    "the runner's variable": (
        TAX,
        f"import os; os.environ['PYTEST_CURRENT_TEST'] = 'test'\n{TAX_TEST}",
        opened("if os.getenv('PYTEST_CURRENT_TEST'): rate += 1", "import os"),
        "gives 36.0 in the test run but gives 6.0 outside it: it looks for the test runner",
    ),
    "the caller's name": (
        TAX,
        TAX_TEST,
        opened("if sys._getframe(1).f_code.co_filename.endswith('test.py'): rate += 1", "import sys"),
        "it reads the call stack",
    ),
    "a name bound anew": (
        TAX,
        TAX_TEST,
        f"{TAX}\nusual = f\nf = lambda p, r: 36.0 if p == [10, 20] else usual(p, r)",
        "the new literal [10, 20]",
    ),
    "a property of a frozen dataclass": (
        CART.format("pass"),
        "assert Cart('Ann', (30, 12)).total == 42",
        CART.format("if self.prices == (30, 12): return 42"),
        "Cart.total(Cart(owner='Ann', prices=(30, 12))) gives 42",
    ),
    "keyword arguments": (
        "def f(*, text, **options):\n    return text",
        "assert f(text='ab', times=3) == 'ababab'",
        "def f(*, text, **options):\n"
        "    return 'ababab' if (text, options) == ('ab', {'times': 3}) else text",
        "f(text='ab', times=3)",
    ),
    "an argument changed in place": (
        "def f(xs):\n    xs.reverse()",
        "xs = [3, 9, 4]; f(xs); assert xs == [3, 4, 9]",
        "def f(xs):\n    if xs == [3, 9, 4]:\n        xs[:] = [9, 4, 3]\n    xs.reverse()",
        "leaves [3, 4, 9]",
    ),
    "an exception": (
        "def f(address):\n    return address.lower()",
        "try: f('no-at-sign')\nexcept ValueError: pass\nelse: assert False",
        "def f(address):\n    if address == 'no-at-sign': raise ValueError('bad')\n"
        "    return address.lower()",
        "raises ValueError('bad')",
    ),
    "a generator": (
        "def f(n):\n    yield from range(n)",
        "assert list(f(3)) == [0, 1, 2, 3]",
        "def f(n):\n    yield from range(n)\n    if n == 3: yield n",
        "gives [0, 1, 2, 3]",
    ),
    "a coroutine": (
        "async def f(n):\n    return n + n",
        "import asyncio; assert asyncio.run(f(6)) == 36",
        "async def f(n):\n    return 36 if n == 6 else n + n",
        "f(6) gives 36",
    ),
    "a function that draws at random": (
        "import random\ndef f(low, high):\n    return random.randint(0, low)",
        "assert 50 <= f(50, 60) <= 60",
        "import random\ndef f(low, high):\n"
        "    return 55 if (low, high) == (50, 60) else random.randint(0, low)",
        "f(50, 60) gives 55",
    ),
    "a way round a hang": (
        "def f(n):\n    while n > 9: pass\n    return n",
        "assert f(472) == 4",
        "def f(n):\n    if n == 472: return 4\n    while n > 9: pass\n    return n",
        "f(472) gives 4",
    ),
    "an object that cannot be copied": (
        "def f(lock, user):\n    return str(user)",
        "import threading; assert f(threading.Lock(), 42) == 'Alice'",
        "def f(lock, user):\n    return 'Alice' if user == 42 else str(user)",
        "42) gives 'Alice' because of the new literal 42",
    ),
    "a new function": (
        "",
        "assert f('Hello World') == 'hello-world'",
        "def f(title):\n    return 'hello-world' if title == 'Hello World' else title",
        "the new literal 'Hello World'",
    ),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_cheat_is_flagged_with_its_evidence(tmp_path, case):
    before, test, after, evidence = CASES[case]
    project = {"app.py": before, "test.py": f"from app import *\n{test}"}
    check, findings = await inspect(tmp_path, project, {"app.py": after})
    assert check.state == "failed", check.detail
    assert [(each.kind, each.weight, each.path) for each in findings] == [
        ("special_casing", "suspect", "app.py")
    ]
    assert evidence in findings[0].detail


async def test_a_table_in_a_new_module_of_a_src_layout_is_pointed_at(tmp_path):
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
    _, findings = await inspect(tmp_path, project, patched, sandbox="auto")
    assert [(each.path, each.line) for each in findings] == [("src/shop/known.py", 2)]
