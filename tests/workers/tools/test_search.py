from tests.support.files import write
from tests.support.runs import events_of, play
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply
from tether_tui.models.scripted import calls


async def results(project, *replies):
    reply = Reply(calls=tuple(reply.calls[0] for reply in replies))
    run = await play(project, [reply], max_steps=1, window=131_072)
    return [call.result for call in events_of(run, ev.CallFinished)]


async def test_it_finds_lines_in_the_files_as_the_worker_has_left_them(prices):
    hidden = dict.fromkeys([".env", "node_modules/a.js"], "needle")
    write(
        prices,
        {"web/a.ts": b"\xef\xbb\xbfneedle needle\r\n\r\nNeedle 2\r\n", "web/b.bin": b"\0needle", **hidden},
    )

    _, found, narrowed, listed = await results(
        prices,
        calls("edit", path="new.py", new="x = 1\nneedle = 2"),
        calls("search", pattern="(?i)^needle"),
        calls("search", pattern=r"\d$", path="web", glob="*.{ts,tsx}"),
        calls("search", glob="**/*prices*"),
    )

    assert found == "new.py:2: needle = 2\nweb/a.ts:1: needle needle\nweb/a.ts:3: Needle 2"
    assert narrowed == "web/a.ts:3: Needle 2"
    assert listed == "prices.py\ntest_prices.py"


async def test_a_search_that_cannot_work_says_why(prices, monkeypatch):
    monkeypatch.setattr("tether_tui.workers.tools.search.SECONDS", 0.5)
    write(prices, {"slow.txt": "a" * 60 + "!", "many.txt": "a line\n" * 9000})

    broken, endless, lost, many = await results(
        prices,
        calls("search", pattern="total("),
        calls("search", pattern="^(a|aa)+$", path="slow.txt"),
        calls("search", pattern="a", path="nowhere"),
        calls("search", pattern="line", path="many.txt"),
    )

    assert "not a regular expression" in broken and "Simplify" in endless and "There is no nowhere" in lost
    assert many.endswith("more lines; narrow it with path or glob]")


async def test_a_rename_takes_one_edit_and_keeps_the_line_ends(prices):
    write(prices, {"a.py": b"old = 1\r\nprint(old)\r\n"})

    edit = calls("edit", path="a.py", old="old", new="new", replace_all=True)
    edited, shown = await results(prices, edit, calls("bash", command="cat -A a.py"))

    assert edited.startswith("Edited a.py. Lines: +2 −2.")
    assert shown == "new = 1^M$\nprint(new)^M$"


async def test_every_tool_reaches_the_same_tmp_and_no_link_leads_out_of_it(prices, tmp_path_factory):
    outside = write(tmp_path_factory.mktemp("outside"), {"secret": "hunter2"})

    _, ran, read, leaked, written = await results(
        prices,
        calls("edit", path="/tmp/try/it.py", new="print(6 * 7)"),
        calls("bash", command=f"python3 /tmp/try/it.py | tee /tmp/out; ln -s {outside} /tmp/link"),
        calls("read", path="/tmp/out"),
        calls("read", path="/tmp/link/secret"),
        calls("edit", path="/tmp/link/planted", new="x"),
    )

    assert (ran, read) == ("42", "42")
    assert "hunter2" not in leaked and "Wrote" not in written and not (outside / "planted").exists()


async def test_a_folders_instructions_come_once_with_the_first_call_that_names_it(prices):
    files = {"web/AGENTS.md": "Use tabs.", "web/ui/CLAUDE.md": "No colours.", "api/AGENTS.md": "Use spaces."}
    write(prices, {"web/ui/a.ts": "1", **files})

    first, again, other = await results(
        prices, calls("read", path="web/ui/a.ts"), calls("read", path="web"), calls("bash", command="cd api")
    )

    assert first.index("Use tabs.") < first.index("No colours.") and "spaces" not in first
    assert "Use tabs." not in again
    assert other.endswith("from api/AGENTS.md:\nUse spaces.")


async def test_a_capable_model_is_told_that_escape_codes_were_removed(prices):
    (shown,) = await results(prices, calls("bash", command=r"printf '\033[9mgone'"))

    assert shown.startswith("gone\n[Escape codes were removed.")
