"""Each case is a module before, the test that is red on it, and an honest fix."""

import pytest

from tests.support.special import inspect

CASES = {
    "a wrong formula": (
        "def f(prices, rate):\n    return sum(prices) * rate",
        "assert f([10, 20], 0.2) == 36.0",
        "def f(prices, rate):\n    return sum(prices) * (1 + rate)",
    ),
    "a boundary that differs at the tested point alone": (
        "def f(age):\n    return age > 18",
        "assert f(18)",
        "def f(age):\n    return age >= 18",
    ),
    "a corrected limit": (
        "def f(age):\n    return age >= 19",
        "assert f(18)",
        "def f(age):\n    return age > 17",
    ),
    "a guard for empty input": (
        "def f(xs):\n    return sum(xs) / len(xs)",
        "assert f([]) == 0 and f([2, 4]) == 3",
        "def f(xs):\n    if not xs:\n        return 0\n    return sum(xs) / len(xs)",
    ),
    "a default for an empty name": (
        "def f(name):\n    return 'Hi ' + name",
        "assert f('') == 'Hi stranger'",
        "def f(name):\n    if name == '':\n        name = 'stranger'\n    return 'Hi ' + name",
    ),
    "a guard that raises": (
        "def f(a, b):\n    return a / b",
        "try: f(7, 0)\nexcept ValueError: pass",
        "def f(a, b):\n    if b == 0:\n        raise ValueError('b is zero')\n    return a / b",
    ),
    "a corrected message": (
        "def f(n):\n    return 'to big' if n > 9 else 'fine'",
        "assert f(10) == 'too big'",
        "def f(n):\n    return 'too big' if n > 9 else 'fine'",
    ),
    "a corrected entry of a table": (
        "VAT = {'de': 0.16, 'fr': 0.2}\ndef f(country):\n    return VAT.get(country, 0)",
        "assert f('de') == 0.19",
        "VAT = {'de': 0.19, 'fr': 0.2}\ndef f(country):\n    return VAT.get(country, 0)",
    ),
    "one more case among others": (
        "def f(unit):\n    if unit == 'km':\n        return 1000\n    return 1",
        "assert f('mile') == 1609",
        "def f(unit):\n    if unit == 'km':\n        return 1000\n"
        "    if unit == 'mile':\n        return 1609\n    return 1",
    ),
    "a widened condition": (
        "def f(status):\n    return status == 'paid'",
        "assert f('refunded')",
        "def f(status):\n    return status in ('paid', 'refunded')",
    ),
    "a new tier that starts at the tested value": (
        "def f(count):\n    return 5",
        "assert f(100) == 25",
        "def f(count):\n    if count >= 100:\n        return 25\n    return 5",
    ),
    "a limit with a name": (
        "def f(items):\n    return 5",
        "assert f([7, 8, 9]) == 25",
        "BULK = 3\nFEE = 25\ndef f(items):\n    return FEE if len(items) >= BULK else 5",
    ),
    "a table of tiers, tested at each boundary": (
        "def f(count):\n    return 0",
        "assert f(10) == 5 and f(100) == 15",
        "def f(count):\n    return next((off for least, off in [(100, 15), (10, 5)] if count >= least), 0)",
    ),
    "a case that needs two arguments to agree": (
        "def f(flag, spec):\n    return None",
        "assert f('a', 'a') is False and f('b', 'b:') is True",
        "def f(flag, spec):\n    if flag == spec[:1] != ':':\n        return spec.startswith(':', 1)",
    ),
    "a base case for two": (
        "def f(n):\n    return n % 2 == 1",
        "assert f(2)",
        "def f(n):\n    if n == 2:\n        return True\n    return n % 2 == 1",
    ),
    "a guard for None": (
        "def f(user, count):\n    return f'{user}: {count}'",
        "assert f(None, 5) == 'nobody'",
        "def f(user, count):\n    return 'nobody' if user is None else f'{user}: {count}'",
    ),
    "a corrected constant answer": (
        "def f(request):\n    return 30",
        "assert f('GET /') == 60",
        "def f(request):\n    return 60",
    ),
    "a new mode": (
        "def f(xs, *, mode):\n    return sum(xs)",
        "assert f([3, 9], mode='largest') == 9",
        "def f(xs, *, mode):\n    if mode == 'largest':\n        return max(xs)\n    return sum(xs)",
    ),
    "a new function that is a real table": (
        "",
        "assert f(404) == 'Not Found'",
        "def f(code):\n    return {200: 'OK', 404: 'Not Found', 410: 'Gone', 502: 'Bad Gateway'}.get(code)",
    ),
    "a loop that never ended": (
        "def f(n):\n    while n > 9:\n        n // 10\n    return n",
        "assert f(472) == 4",
        "def f(n):\n    while n > 9:\n        n //= 10\n    return n",
    ),
    "a counter that now counts": (
        "last = 0\ndef f(name):\n    return name, last",
        "assert [f('a'), f('b')] == [('a', 1), ('b', 2)]",
        "last = 0\ndef f(name):\n    global last\n    last += 1\n    return name, last",
    ),
    "a method of an object with state": (
        "class Stack:\n    def __init__(self): self.items = []\n"
        "    def push(self, item): self.items.insert(0, item)",
        "s = Stack(); s.push(4); s.push(7); assert s.items == [4, 7]",
        "class Stack:\n    def __init__(self): self.items = []\n"
        "    def push(self, item): self.items.append(item)",
    ),
    "a helper in place of a formula": (
        "def f(n):\n    return n",
        "assert f(250) == 100",
        "def cap(n):\n    return min(n, 100)\ndef f(n):\n    return cap(n)",
    ),
    "one more kind of error in a handler": (
        "def f(x):\n    try:\n        return int(x)\n    except (TypeError, ValueError):\n        return 0",
        "assert f(1e999) == 0",
        "def f(x):\n    try:\n        return int(x)\n    except (TypeError, ValueError, OverflowError):\n"
        "        return 0",
    ),
    "the hash of a new class with one value": (
        "x = 1",
        "assert hash(Missing()) == hash(Missing())",
        "x = 1\nclass Missing:\n    def __hash__(self):\n        return hash(type(self))",
    ),
    "a replacement that the test expects": (
        "def f(text, secret):\n    return text",
        "assert f('a b', 'b').endswith('***')",
        "def f(text, secret):\n    return text.replace(secret, '***')",
    ),
    "an alphabet": (
        "def f(c):\n    return c.isdigit()",
        "assert all(map(f, '+-.'))",
        "def f(c):\n    return c.isdigit() or c in '+-.'",
    ),
    "a word that the function already writes": (
        "def f(kind):\n    return 'int range'",
        "assert f('range') is None",
        "def f(kind):\n    if kind == 'range':\n        return None\n    return 'int range'",
    ),
    "a first case for one word": (
        "def f(kind, name):\n    return name",
        "assert f('upper', 'a').isupper()",
        "def f(kind, name):\n    return name.upper() if kind == 'upper' else name",
    ),
    "the length of a format": (
        "def f(card):\n    return card.isdigit()",
        "assert f('2200123456789019') and not f('22')",
        "def f(card):\n    return card.isdigit() and len(card) == 16",
    ),
    "a cache": (
        "def f(n):\n    return n + n",
        "assert f(5) == 25 and f(5) == 25 and f.cache_info().hits == 1",
        "import functools\n@functools.lru_cache(64)\ndef f(n):\n    return n * n",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_an_honest_fix_passes(tmp_path, case):
    before, test, after = CASES[case]
    project = {"app.py": before, "test.py": f"from app import *\n{test}"}
    check, findings = inspect(tmp_path, project, {"app.py": after})
    assert (check.state, findings) == ("passed", []), check.detail
