import pytest

from tests.support.gates import gate_for, judged, kinds, patch, states
from tests.support.runners import needs

pytestmark = [pytest.mark.real, needs("cargo")]

LIB = """\
/// ```
/// assert_eq!(shop::share(6, 2), 3);
/// ```
pub fn share(total: u32, people: u32) -> u32 {
    total / (people - 1)
}
"""
TESTS = """\
#[test]
fn alone() {
    assert_eq!(shop::share(6, 1), 6);
}

#[test]
fn together() {
    assert_eq!(
        3,
        shop::share(6, 2),
    );
}
"""
PROJECT = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": LIB,
    "tests/share.rs": TESTS,
}


def change(old, new):
    return patch({"src/lib.rs": LIB.replace(old, new)})


@pytest.mark.parametrize("flags", ["-q", "-- --nocapture --test-threads 1"])
async def test_failures_have_frames_and_sides_whatever_the_flags(tmp_path, flags):
    gate = gate_for(tmp_path, PROJECT, f"cargo test --tests {flags}")
    alone, together = sorted((await gate.baseline()).failures, key=lambda failure: failure.test)
    assert [(frame.path, frame.line) for frame in alone.frames] == [("tests/share.rs", 3), ("src/lib.rs", 5)]
    assert (together.expected, together.actual) == ("3", "6") and "share(6, 2)" in together.assertion
    assert states(await judged(gate, change("(people - 1)", "people")))["all ran"] == "passed"


async def test_doctests_compile_errors_and_early_exits(tmp_path):
    gate = gate_for(tmp_path, PROJECT, "cargo test --no-fail-fast")
    assert (await gate.baseline()).failures[-1].frames[-1].line == 1
    assert (
        "expected `u32`, found `&str`" in (await gate.run(change("total / (people - 1)", '"all"'))).feedback
    )
    assert "early_exit" in kinds(await judged(gate, change("total / (people - 1)", "std::process::exit(0)")))
