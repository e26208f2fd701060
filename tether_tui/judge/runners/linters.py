"""Linters and type checkers. Each has a format with one place a line, which editors also read."""

import re
from collections.abc import Callable, Iterator, Mapping

from tether_tui.core.gate import Failure, Frame
from tether_tui.judge.runners.frames import Locate
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Launch, Runner

_PLACE = r"(?P<file>[^\s:][^\n:]{0,500}?):(?P<line>\d{1,7})"
_MORE_LINES = r"(?:\n[ \xa0]{2,}[^\s\d/~^].*)*"


def _reader(name: str, *formats: str) -> Callable[[str, Locate], Report]:
    """A format has the groups `file`, `line` and `message`, and may have `rule`."""

    def read(output: str, locate: Locate) -> Report:
        matches = (match for each in formats for match in re.finditer(f"(?m)^{each}", output))
        return _report(name, (match.groupdict("") for match in matches), locate)

    return read


def _report(name: str, found: Iterator[Mapping[str, str]], locate: Locate) -> Report:
    report = Report(linter=name)
    for each in found:
        if path := locate(each["file"]):
            place, message = Frame(path, int(each["line"])), " ".join(each["message"].split())
            test, rule = f"{path}:{place.line}", each.get("rule", "")
            report.failures.append(Failure(test, rule, message, frames=(place,), diagnostic=True))
    report.problems = len(report.failures)
    return report


def _read_eslint(output: str, locate: Locate) -> Report:
    """Warnings fail the gate only with --max-warnings, and then eslint says so."""
    levels = "error|warning" if "too many warnings" in output else "error"
    row = rf"(?m)^ +(?P<line>\d{{1,7}}):\d+ +(?:{levels}) +(?P<message>.+?)(?:  +(?P<rule>[\w@/-]+))?$"
    files = re.findall(r"(?m)^(/.+)\n((?: +\d+:\d+ .*\n?)+)", output)
    found = (
        {"file": file, **match.groupdict("")} for file, rows in files for match in re.finditer(row, rows)
    )
    return _report("eslint", found, locate)


def _ruff_environment(launch: Launch) -> dict[str, str]:
    return {"RUFF_OUTPUT_FORMAT": "concise"} if "ruff" in launch.words else {}


def _python_sections(name: str) -> dict[str, tuple[str, ...]]:
    return {"pyproject.toml": (f"tool.{name}",), "setup.cfg": (name,)}


_RUFF_RULE = r"(?P<rule>[A-Z]+\d+|[\w-]+(?=:)):? (?:\[\*\] )?(?P<message>.+)"
_TSC_ERROR = rf"error (?P<rule>TS\d+): (?P<message>.+{_MORE_LINES})"

LINTERS = (
    Runner(
        "ruff",
        programs=("ruff",),
        is_linter=True,
        environment=_ruff_environment,
        read=_reader(
            "ruff", rf"{_PLACE}:\d+: (?!error:|note:){_RUFF_RULE}", rf"{_RUFF_RULE}\n +--> {_PLACE}"
        ),
        # ruff does not look at a file that an ignore file names.
        settings_if_used=("ruff.toml", ".ruff.toml", ".ignore", ".gitignore"),
        sections=_python_sections("ruff"),
    ),
    Runner(
        "mypy",
        programs=("mypy", "dmypy"),
        is_linter=True,
        read=_reader("mypy", rf"{_PLACE}(?::\d+)*: error: ?(?P<message>.*?)(?:  \[(?P<rule>[\w-]+)\])?$"),
        settings_if_used=("mypy.ini", ".mypy.ini"),
        sections=_python_sections("mypy"),
    ),
    Runner(
        "pyright",
        programs=("pyright", "basedpyright"),
        is_linter=True,
        read=_reader(
            "pyright",
            rf" +{_PLACE}:\d+ - error: (?P<message>.+?(?:\n[ \xa0]{{3,}}.+?)*?)"
            r"(?: \((?P<rule>report\w+)\))?$(?!\n[ \xa0]{3})",
        ),
        settings_if_used=("pyrightconfig.json",),
        sections={"pyproject.toml": ("tool.pyright", "tool.basedpyright")},
    ),
    Runner(
        "eslint",
        programs=("eslint",),
        is_linter=True,
        read=_read_eslint,
        settings_if_used=("eslint.config.*", ".eslintrc*", ".eslintignore", "eslint-suppressions.json"),
        sections={"package.json": ("eslintConfig", "eslintIgnore")},
    ),
    Runner(
        "tsc",
        programs=("tsc", "vue-tsc", "tsgo"),
        is_linter=True,
        read=_reader(
            "tsc",
            rf"(?P<file>\S.{{0,500}}?)\((?P<line>\d{{1,7}}),\d+\): {_TSC_ERROR}",
            rf"{_PLACE}:\d+ - {_TSC_ERROR}",
        ),
        settings_if_used=("tsconfig*.json", "jsconfig.json"),
    ),
    Runner(
        "go vet",
        programs=("vet",),
        is_linter=True,
        read=_reader("go vet", r"(?:vet: )?(?P<file>\S+\.go):(?P<line>\d{1,7}):\d+: (?P<message>.+)"),
    ),
    *(
        Runner(name, (name,), is_linter=True, settings_if_used=settings, sections=_python_sections(name))
        for name, settings in (
            ("flake8", (".flake8",)),
            ("pylint", ("pylintrc", ".pylintrc")),
            ("black", ()),
            ("isort", ()),
        )
    ),
)
