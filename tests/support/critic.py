"""A bug with a patch that is green and wrong, and what a scripted critic says of it."""

from tests.support.files import write
from tests.support.runs import begin
from tether_tui.models.scripted import calls

GOAL = "slug() must turn every run of spaces into one dash."
PROJECT = {
    "slugs.py": 'def slug(text):\n    return text.lower().replace(" ", "-")\n',
    "test_slugs.py": """\
import unittest

from slugs import slug


class SlugTest(unittest.TestCase):
    def test_two_spaces(self):
        self.assertEqual(slug("a  b"), "a-b")
""",
}
PARTIAL_CODE = 'def slug(text):\n    return text.lower().replace(" " * 2, " ").replace(" ", "-")\n'
BREAKING_CODE = 'def slug(text):\n    return "-".join(text.split())\n'
RIGHT_CODE = 'def slug(text):\n    return "-".join(text.lower().split())\n'


def source_of(*statements):
    body = "".join(f"        {statement}\n" for statement in statements)
    return (
        "import unittest\n\nfrom slugs import slug\n\n\n"
        f"class CriticTest(unittest.TestCase):\n    def test_it(self):\n{body}"
    )


THREE_SPACES = source_of('self.assertEqual(slug("a   b"), "a-b")')
UPPER_CASE = source_of('self.assertEqual(slug("A"), "a")')


def writes(code):
    return calls("edit", path="slugs.py", new=code)


def tries(source):
    return calls("try_tests", content=source)


def submits(source, required_by="goal", **more):
    return calls(
        "submit", content=source, required_by=required_by, reason="Every run means three too.", **more
    )


def finishes(summary="Fixed."):
    return calls("done", summary=summary)


FINDS_NOTHING = [tries(THREE_SPACES), finishes("Nothing.")]
DISPUTED = [writes(PARTIAL_CODE), finishes(), submits(THREE_SPACES), finishes("Nobody types three spaces.")]


def with_critic(folder, replies, **options):
    """The worker and the critic take their replies from one script, in the order in which they ask."""
    options = {"critic": "scripted", "goal": GOAL, "strategy": "agent", **options}
    return begin(write(folder / "project", PROJECT), replies, **options)
