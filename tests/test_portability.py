import re
from pathlib import Path

from tether_tui import __file__ as package_file

POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Early releases of Python 3.11, Debian 12's among them, match these wrongly. `(?>(?:...)*)` is safe."""
    sources = Path(package_file).parent.rglob("*.py")

    assert [path.name for path in sources if POSSESSIVE_GROUP.search(path.read_text("utf-8"))] == []
