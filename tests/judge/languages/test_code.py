import pytest

from tether_tui.judge.languages.code import names_in, parse

SAMPLES = {
    "shop.py": """\
import os.path as p
from .tax import rate
LIMIT = 1_000
class Cart:
    def total(self, items):  # in cents
        def inner(): ...
        return rate("a\\tb", 2.5)
""",
    "shop.js": """\
import p from "os.path";
const { rate } = require("./tax"), LIMIT = 1_000;
class Cart {
    // in cents
    total = (items) => {
        function inner() {}
        return rate('a\\tb', 2.5) }
}
""",
    "shop.TS": """\
import p from "os.path";
import { rate } from "./tax";
export const LIMIT: number = 0x3e8;
abstract class Cart { // in cents
    total(items: Item[]): number {
        const inner = () => {};
        return rate(`a\\tb`, 2.5) }
}
""",
    "shop.go": """\
package shop
import (p "os.path"; "./tax")
const LIMIT = 1_000
type Cart struct{} // in cents
func (c *Cart) total(items []int) int {
    inner := func() {}
    return rate("a\\tb", 2.5) }
""",
    "shop.rs": """\
use os::path;
mod tax;
const LIMIT: u32 = 1_000u32;
impl<T> Sum for Cart<T> { // in cents
    fn total(&self, items: &[u32]) -> u32 {
        fn inner() {}
        rate("a\\tb", 2.5f32) }
}
""",
}


@pytest.mark.parametrize("path", SAMPLES)
def test_the_same_program_reads_alike_in_every_language(path):
    code = parse(path, SAMPLES[path])

    assert [(found.full_name, found.start, found.end) for found in code.functions] == [("Cart.total", 5, 7)]
    assert {("constant", "LIMIT"), ("class", "Cart")} <= {(d.kind, d.name) for d in code.definitions}
    assert [literal.value for literal in code.literals][-3:] == [1000, "a\tb", 2.5]
    assert [comment.text.decode()[-8:] for comment in code.comments] == ["in cents"]
    assert [name.strip("./").replace("::", ".") for name in code.imports] == ["os.path", "tax"]
    assert "rate" in names_in(code.function_at(6).node)
    assert code.syntax_problem is None


@pytest.mark.parametrize("path", SAMPLES)
def test_an_unclosed_bracket_is_a_syntax_problem(path):
    assert parse(path, SAMPLES[path].replace("rate(", "rate((")).syntax_problem.line in (5, 6, 7)


@pytest.mark.parametrize("text", ["def f():\nreturn 1\n", "if a:\n    b\n  c\n", "return 1\n"])
def test_python_mistakes_that_the_grammar_accepts_are_still_found(text):
    assert parse("a.py", text).syntax_problem


@pytest.mark.parametrize("text", ["type Pair[T] = tuple[T, T]\n", 'f"{row["name"]}"\n'])
def test_python_that_is_newer_than_the_running_one_is_no_problem(text):
    assert parse("a.py", text).syntax_problem is None


def test_a_file_in_no_known_language_is_not_parsed():
    assert parse("notes.txt", "def f(): ...") is None
