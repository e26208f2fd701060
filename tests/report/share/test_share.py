"""Markdown and HTML exports."""

from html.parser import HTMLParser

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from msgspec.structs import replace

from tests.support.sessions import FIX, GATE, GREEN, edit, ending, fixed, opening, save, stamped, step
from tests.support.stories import Story
from tether_tui.cli.main import cli
from tether_tui.core import events as ev
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import CheckResult
from tether_tui.core.secrets import MASK
from tether_tui.report.share.formats import export
from tether_tui.report.share.mask import Mask

RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"
HOSTILE = [
    '<script>alert(1)</script><img src="https://x.invalid/a" onerror="x">',
    "</pre></details></style></title><!--",
    "![a](https://x.invalid/a) [b](c) <https://x.invalid> www.x.invalid",
    "```\n# Title\n````\n- *a* __b__ ~~c~~ `d` | e | &amp;",
    "a\n===\n1. b\n+ c\n[x]: y",
]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def rendered(events, format):
    text = export(events, format)
    return Page(
        text if format == "html" else MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    )


def saying(text):
    """A session with `text` wherever a person, a model, a test or a file can put it."""
    gate = replace(GREEN, checks=(CheckResult("special-casing", "not_checked", text),))
    diffs = (
        FileDiff(" ".join(text.split()), "added", "@@ -0,0 +1 @@\n+" + text.replace("\n", "\n+") + "\n", 1),
    )
    calls = step("bash", {"command": text}, text, text=text, changes=[ev.FilesChanged("s", diffs, diffs)])
    done = step("done", {"summary": text})
    return stamped([*opening(goal=text), *calls, *edit(gate=gate), *done, *ending(message=text)])


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_it_tells_the_goal_the_verdict_what_was_and_was_not_checked_and_the_patch(format):
    text = Page(CliRunner().invoke(cli, ["export", save(fixed()), "--format", format]).stdout).text
    for part in ("Fix the tax.", "Verified", GATE, "red, 1 of 2", "green, 2 of 2", FIX):
        assert part in text
    checked, _, unchecked = text.partition("Not checked")
    assert "tests untouched" in checked.partition("Checked")[2]
    assert "special-casing: no calls seen" in unchecked


def test_checks_of_files_that_changed_afterwards_are_not_claimed():
    text = export(stamped([*opening(), *edit(), *edit("return 0")[:-1]]), "markdown")
    assert "**Checked**" not in text and "changed after the last run" in text and "No verdict" in text


@pytest.mark.parametrize("format", ["markdown", "html"])
@pytest.mark.parametrize("text", HOSTILE)
def test_all_text_stays_text(format, text):
    page, plain = rendered(saying(text), format), rendered(saying("Plain."), format)
    assert set(page.tags) - {"br", "code"} == set(plain.tags) - {"br", "code"}
    assert [page.tags.count(tag) for tag in ("h1", "h2", "ul")] == [
        plain.tags.count(tag) for tag in ("h1", "h2", "ul")
    ]
    assert " ".join(page.text.split()).count(" ".join(text.split())) >= 3


def test_mentions_and_issue_numbers_are_put_in_code():
    assert "> Ask `@ada`, fixes `#12`" in export(saying("Ask @ada, fixes #12"), "markdown")


def test_the_page_has_every_step_and_gate_run_and_refers_to_nothing_outside_itself():
    page = rendered(fixed(), "html")
    links = [value for name, value in page.attributes if name in ("href", "src")]
    assert links == ["data:,", "#step-0", "#step-2"]
    assert [value for name, value in page.attributes if name == "id"] == ["step-0", "step-1", "step-2"]
    assert "script" not in page.tags and "url(" not in page.text and "@import" not in page.text
    assert any("keyword" in value for name, value in page.attributes if name == "class")


def test_a_patch_too_long_for_a_pull_request_is_named_and_not_shown():
    diffs = (FileDiff("big.txt", "added", "@@ -0,0 +1,9000 @@\n" + "+0123456789\n" * 9000, 9000),)
    text = export(stamped([*opening(), *edit(), ev.FilesChanged("s", diffs, diffs)]), "markdown")
    assert "big.txt (added): too long to show here" in text and FIX in text and len(text) < 5000


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_keys_and_home_folders_are_masked_everywhere(format, monkeypatch):
    monkeypatch.setenv("HOME", "/srv/grace")
    text = rendered(saying(f'key = "sk-\x1b[0m{RANDOM[:20]}" in /home/ada/a and /srv/grace/b'), format).text
    assert not any(part in text for part in (RANDOM[:8], "/home/ada", "grace"))
    assert f'"{MASK}" in ~/a and ~/b' in text


@pytest.mark.parametrize(
    "template",
    [
        "sk-ant-api03-{}",
        "ghp_{}",
        "AIza{}",
        "Authorization: Bearer {}",
        "export DEPLOY_TOKEN={}",
        '{{\\"api_key\\": \\"{}\\"}}',
        "secret: str = '{}'",
        "login --password {} now",
        "postgres://ada:{}@db/shop",
        "+-----BEGIN RSA PRIVATE KEY-----\n+{}\n+-----END RSA PRIVATE KEY-----",
        "eyJhbGciOiJI.{}.abc",
    ],
)
def test_anything_shaped_like_a_key_is_masked(template):
    secret = "x7k2m9q4w8e1r5t3y6u0"
    text = Mask().text(template.format(secret))
    assert secret[:8] not in text and MASK in text and text.count("\n+") == template.count("\n+")


def test_the_home_folder_is_masked_in_the_name_that_an_agent_gives_a_project():
    assert Mask(["/home/ada/shop"]).text("/home/ada/.pi/--home-ada-shop--") == "~/.pi/-~-shop--"


def test_a_long_random_word_a_plain_password_and_a_key_from_the_environment_are_masked(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "open-sesame")
    assert Mask().text(f'{RANDOM} password = "swordfish" open-sesame') == f'{MASK} password = "{MASK}" {MASK}'


@pytest.mark.parametrize(
    "code",
    [
        "token = self.next_token(2)",
        'key = "created_at"',
        "password = form.password1",
        "api_key = os.environ['API_KEY']",
        "max_tokens = 100000000",
        "commit 3ea751c0a1b2c3d4e5f60718293a4b5c6d7e8f90",
        "class TestHttp2ConnectionClosesAfterTheTimeout:",
        "pip install sk-learn-extras-and-more task-runner-for-2024",
        "/home/adam/x https://example.com/home/ada",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert Mask(["/home/ada/shop"]).text(code) == code


@pytest.mark.parametrize("format", ["atif", "jsonl"])
def test_the_formats_for_programs_mask_a_key_even_in_the_pieces_of_a_stream(format):
    key = "sk-ant-api03-x7k2m9q4w8e1r5t3y6u0"
    story = Story().bash("cat notes", f"It is {key}")
    story.add(ev.OutputStreamed(key[:8]), ev.OutputStreamed(key[8:]))

    text = export(story.events, format)

    assert key[8:] not in text
    assert f"It is {MASK}" in text
