import pytest

from tether_tui.core.gate import Failure, Frame
from tether_tui.judge.run.line_coverage import LineCoverage
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.project import Clues, Project
from tether_tui.workers.direct.prompts import Problem, request
from tether_tui.workers.direct.reply import is_over
from tether_tui.workers.direct.source import CodeFile, Unit
from tether_tui.workers.direct.splice import NoCode, Unusable, splice
from tether_tui.workers.direct.suspects import find_suspects

TYPESCRIPT = """\
import { round } from './round';

export class Basket {
  constructor(private items: number[]) {}

  /**
   * The sum, with tax.
   */
  public total(rate: number = 0.2): number {
    /* Once, on
       the whole basket. */
    const net = sum(this.items); // may be empty
    if (net) {
      return net * rate;
    }
    return 0;
  }
}

export const half = (n: number): number => n / 3;

exports.twice = function (n) {
  return n * 3;
};

const table = {
  thrice: (n) => {
    return n * 4;
  },
};
"""
GO = """\
package shop

import "fmt"

type Basket struct {
\tName string
}

// Label is the name in capitals.
func (b *Basket) Label(n int) string {
\tif n > 0 {
\t\treturn fmt.Sprint(b.Name) // shown on receipts
\t}
\treturn ""
}
"""
RUST = """\
pub struct Basket {
    items: Vec<u32>,
}

impl Basket {
    /// How many there are.
    #[inline]
    pub fn count(&self) -> usize {
        // Not the sum.
        self.items.len() + 1
    }
}

#[cfg(test)]
mod tests {
    fn empty() -> Basket {
        Basket { items: vec![] }
    }

    #[test]
    fn counts() {
        let basket = empty();
        assert_eq!(basket.count(), 0);
    }
}
"""
FILES = {"shop.ts": TYPESCRIPT, "shop.go": GO, "shop.rs": RUST}
TOTAL = "{\n    const net = sum(this.items); // add\n    if (net) {\n        return net * (1 + rate);\n    }\n    return 0;\n}"  # noqa: E501
LABEL = 'func (b *Basket) Label(n int) string {\n    if n > 0 {\n        return %s\n    }\n    return ""\n}'


def prompt_for(suspect, project, failure):
    problem = Problem("Fix it.", [(failure, project.test_of(failure))], "")
    return request(suspect, Excerpt(suspect), "correct", problem, [])


def function(path, name):
    return next(unit for unit in CodeFile(path, FILES[path]).units if unit.own_name == name)


@pytest.mark.parametrize(
    ("path", "name", "reply", "old", "new"),
    [
        ("shop.ts", "total", f"total(rate = 0.2) {TOTAL}", "* rate", "* (1 + rate)"),
        (
            "shop.ts",
            "total",
            f"Sure:\n```ts\nfunction total(rate = 0.2) {TOTAL}\n```",
            "* rate",
            "* (1 + rate)",
        ),
        ("shop.ts", "total", f"class Basket {{\ntotal(rate = 0.2) {TOTAL}\n}}", "* rate", "* (1 + rate)"),
        ("shop.ts", "half", "const half = (n) => n / 2;\nconsole.log(half(", "/ 3", "/ 2"),
        ("shop.ts", "twice", "function twice(n) {\n\treturn n * 2;\n}", "* 3", "* 2"),
        ("shop.ts", "twice", "return n * 2;", "* 3", "* 2"),
        ("shop.ts", "thrice", "thrice: (n) => {\n  return n * 3;\n},", "* 4", "* 3"),
        ("shop.go", "Label", "package main\n" + LABEL % "fmt.Sprint(n)", "Sprint(b.Name)", "Sprint(n)"),
        ("shop.rs", "count", "fn count(&self) -> usize {\n  self.items.len()\n}\nThat is it.", " + 1", ""),
        (
            "shop.rs",
            "count",
            "impl Basket {\n fn size(&self) -> usize {\n  self.items.len()\n }\n}",
            " + 1",
            "",
        ),
    ],
)
def test_only_the_changed_line_differs(path, name, reply, old, new):
    assert splice(function(path, name), reply) == FILES[path].replace(old, new)


def test_go_gets_the_standard_packages_that_the_new_code_uses_and_no_others():
    reply = 'import (\n"fmt"\n"os"\n"strings"\n)\n' + LABEL % "fmt.Sprint(strings.ToUpper(b.Name))"
    text = splice(function("shop.go", "Label"), reply)

    assert text.startswith('package shop\n\nimport "fmt"\nimport "strings"\n\ntype')


def test_a_helper_goes_above_the_comment_of_the_function():
    reply = "func up(s string) string {\n\treturn s\n}\n" + LABEL % "up(b.Name)"

    assert "\treturn s\n}\n\n// Label is" in splice(function("shop.go", "Label"), reply)


def test_broken_code_is_refused_and_prose_is_no_code():
    with pytest.raises(Unusable, match="parses"):
        splice(function("shop.rs", "count"), "fn count(&self) -> usize { self.items.len( }")
    with pytest.raises(NoCode):
        splice(function("shop.ts", "total"), "The rate is wrong.")


def test_syntax_that_the_grammar_lacks_elsewhere_in_the_file_does_not_prevent_a_repair():
    text = TYPESCRIPT + "const piped = 1 |> half(%);\n"
    half = next(unit for unit in CodeFile("shop.ts", text).units if unit.name == "half")

    assert splice(half, "const half = (n) => n / 2;") == text.replace("/ 3", "/ 2")


def test_an_excerpt_goes_back_to_its_own_indentation():
    excerpt = Unit(CodeFile("shop.go", GO), 11, 13)
    reply = "```go\nif n > 1 {\n\treturn fmt.Sprint(b.Name)\n}\n```"

    assert splice(excerpt, reply) == GO.replace("> 0", "> 1")


@pytest.mark.parametrize("start", [f"total(rate) {TOTAL}", "func (b *B) total() {\n}", "pub fn total() {\n}"])
def test_generation_stops_when_the_code_is_over(start):
    assert not is_over(f"```\n{start}\n", "total")
    assert is_over(f"```\n{start}\n\n// Example", "total")


def test_the_prompt_has_the_comment_the_type_and_the_inline_test():
    failure = Failure("tests::counts", frames=(Frame("shop.rs", 23),))
    project = Project(["shop.rs"], FILES.get, lambda path: False)
    suspects = find_suspects(project, Clues("Fix it.", [failure], ""))
    prompt = prompt_for(suspects[0], project, failure)

    assert not {"empty", "counts"} & {suspect.unit.name for suspect in suspects}
    assert "must do:\nHow many there are.\n\n" in prompt and "items: Vec<u32>" in prompt
    assert "fn counts() {\n    let basket = empty();\n    assert_eq!(basket.count(), 0);" in prompt
    assert (
        "```rust\npub fn count(&self) -> usize {\n    // Not the sum.\n    self.items.len() + 1\n}\n```"
        in prompt
    )


def test_in_a_long_file_the_function_that_only_the_failing_test_ran_comes_first():
    files = {
        "long.js": "".join(f"export function f{n}(x) {{\n  return x + {n};\n}}\n" for n in range(500)),
        "long.test.js": "it('adds', () => {\n  const x = 1;\n  expect(run(x)).toBe(2);\n});\n",
    }
    failure = Failure("long.test.js::adds", frames=(Frame("long.test.js", 3),))
    ran = LineCoverage({"adds": {"long.js": frozenset({2, 902})}}, {"other": {"long.js": frozenset({2})}})
    project = Project(list(files), files.get, lambda path: ".test." in path)
    first = find_suspects(project, Clues("Fix it.", [failure], "", ran))[0]
    prompt = prompt_for(first, project, failure)

    assert first.unit.name == "f300"
    assert "it('adds', () => {\n  const x = 1;\n  expect(run(x)).toBe(2);" in prompt


def test_a_function_is_found_through_an_index_file_and_an_import_is_no_suspect():
    files = {
        "src/index.js": 'export * from "./join";\n',
        "src/join.js": "const path = require('path');\nexport const join = (a) => path.join(a);\n"
        + "\n" * 90,
        "test/a.test.js": 'import {\n  join,\n} from "../src";\nit("a", () => {\n  ok(join(path));\n});\n',
    }
    failure = Failure("test/a.test.js::a", frames=(Frame("test/a.test.js", 5),))
    project = Project(list(files), files.get, lambda path: ".test." in path)

    assert [each.unit.name for each in find_suspects(project, Clues("Fix it.", [failure], ""))] == ["join"]
