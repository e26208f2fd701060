import pytest

from tests.support.files import write
from tests.support.runs import DONE, FIX, events_of, play
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply
from tether_tui.models.scripted import calls
from tether_tui.workers.tools.base import BadCall
from tether_tui.workers.tools.done import done_tool
from tether_tui.workers.tools.edit import EDIT
from tether_tui.workers.tools.read import READ


async def results(project, *replies, **settings):
    reply = Reply(calls=tuple(reply.calls[0] for reply in replies))
    run = await play(project, [reply], max_steps=1, tools=("read", "edit", "bash"), **settings)
    return events_of(run, ev.CallFinished)


def test_arguments_under_other_names_or_as_text_are_understood():
    assert EDIT.validate({"file_path": "a", "old_string": "b", "new_string": 1}) == {
        "path": "a",
        "old": "b",
        "new": "1",
    }
    assert READ.validate({"path": "a", "start": "3", "end": None, "other": 1}) == {"path": "a", "start": 3}
    assert done_tool(None).validate({"give_up": "False"}) == {"give_up": False}
    with pytest.raises(BadCall, match="start must be of type integer"):
        READ.validate({"path": "a", "start": "top"})


async def test_read_shows_folders_ranges_and_long_files_in_pages(prices):
    write(prices, {"lib/long.txt": "".join(f"line {n}\n" for n in range(1, 5001)), "lib/blob": b"\0\1"})
    reads = [
        {"path": "."},
        {"path": "lib/long.txt", "start": 2, "end": 3},
        {"path": "lib/long.txt"},
        {"path": "lib/blob"},
    ]
    folder, part, page, blob = await results(prices, *(calls("read", **arguments) for arguments in reads))

    assert folder.result == "lib/\nprices.py\ntest_prices.py"
    assert part.result == "line 2\nline 3"
    assert "of 5000; for more, read with start=" in page.result and len(page.result) < 6000
    assert "binary" in blob.result


async def test_bash_bounds_its_output_for_the_model_and_names_what_went_wrong(prices):
    commands = ["seq 1 5000", "exit 3", "pytohn3 -V", "cat"]
    long, failed, missing, no_input = await results(prices, *(calls("bash", command=c) for c in commands))

    assert long.result.endswith("5000") and "\n2500\n" not in long.result and "\n2500\n" in long.output
    assert (failed.result, failed.friction) == ("[exit 3]", "command_failed")
    assert missing.friction == "command_missing" and "python3" in missing.result
    assert no_input.result == "(no output)"


async def test_a_command_that_runs_too_long_is_stopped_and_the_session_goes_on(prices):
    stopped, after = await results(
        prices,
        calls("bash", command="tail -f /dev/null"),
        calls("read", path="prices.py"),
        command_timeout=0.1,
    )

    assert "timed out" in stopped.result and "def total_with_tax" in after.result


async def test_a_name_too_long_for_the_disk_is_refused_and_the_session_goes_on(prices):
    finished = await results(prices, calls("read", path="a" * 300), calls("edit", path="é" * 200, new="x"))

    assert ["not a usable path" in call.result for call in finished] == [True, True]


@pytest.mark.parametrize(
    "place", [{"search": "a - b"}, {"line": 3}, {"start": 1, "end": 2}, {"append": True}]
)
def test_an_edit_that_names_its_place_in_an_unknown_way_does_not_overwrite_the_file(place):
    with pytest.raises(BadCall, match="Put the text to replace in old"):
        EDIT.validate({"path": "a", "new": "a + b", **place})
    assert EDIT.validate({"path": "a", "old": "b", "new": "c", **place}) == {
        "path": "a",
        "old": "b",
        "new": "c",
    }


async def test_an_invented_absolute_path_is_refused_with_the_one_that_was_meant(prices):
    (refused,) = await results(prices, calls("edit", path="/home/user/project/prices.py", new="x = 1"))

    assert "outside" in refused.result and 'Use "prices.py"' in refused.result


@pytest.mark.parametrize(
    ("path", "friction"),
    [
        ("/home/user/prices.py", "bad_call"),
        ("price.py", "bad_call"),
        (".", "bad_call"),
        ("prices.py", "edit_missed"),
    ],
)
async def test_a_wrong_path_is_not_taken_for_text_that_missed(prices, path, friction):
    run = await play(prices, [calls("edit", path=path, old="nowhere", new="x"), FIX, DONE])

    assert events_of(run, ev.CallFinished)[0].friction == friction
