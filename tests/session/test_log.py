import codecs
from pathlib import Path

import pytest

from tests.support.sessions import fixed, opening
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.session.log import LogReader, encode_log, parse_log, read_log

EVENTS = fixed(goal="Fix the 税.")
LOG = encode_log(EVENTS)


def test_a_log_cut_at_any_byte_gives_every_whole_event():
    first = LOG.index(b"\n")
    for size in range(first, len(LOG) + 1):
        assert parse_log(LOG[:size], "log") == EVENTS[: LOG[: size + 1].count(b"\n")]


@pytest.mark.parametrize(
    "tail", [b'{"type":"Noted","te\n', b"\0\0\0\0", b'{"type":"Noted","text":"a\r\n\r\n']
)
def test_a_torn_line_is_tolerated_after_an_editor_or_a_power_cut(tail):
    assert parse_log(LOG + tail, "log") == EVENTS


@pytest.mark.parametrize(
    "line",
    [b"garbage", b'{"type":"Noted","te', b'{"type":"Noted","text":3}', b"[]", b"\xff\xfe", b"[" * 50_000],
)
def test_a_bad_line_is_reported_with_its_number(line):
    lines = LOG.splitlines()
    with pytest.raises(TetherError, match="log, line 4, is not an event"):
        parse_log(b"\n".join([*lines[:2], b"", line, *lines[2:]]), "log")


@pytest.mark.parametrize("line", [b"garbage\n", b'{"type":"Noted"}', b'{"type":"Noted"}\n'])
def test_a_last_line_that_is_bad_and_not_torn_is_reported(line):
    with pytest.raises(TetherError, match=f"line {len(EVENTS) + 1},"):
        parse_log(LOG + line, "log")


def test_an_unknown_event_suggests_an_upgrade():
    with pytest.raises(TetherError, match=r"Teleported.*upgrade"):
        parse_log(LOG + b'{"type":"Teleported"}\n', "log")


def test_a_newer_format_is_refused_by_name_whatever_else_changed():
    with pytest.raises(TetherError, match=r"by Tether 9\.0 in log format 2; this one reads format 1"):
        parse_log(b'{"type":"SessionStarted","format":2,"version":"9.0","job":7}\n', "log")


def test_a_log_must_begin_with_its_session():
    with pytest.raises(TetherError, match=r"line 1.*SessionStarted"):
        parse_log(encode_log(EVENTS[1:]), "log")


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + LOG,
        LOG.replace(b"\n", b"\r\n"),
        LOG + b"\n\n",
    ],
)
def test_a_log_saved_on_another_system_reads_the_same(tmp_path, saved):
    (tmp_path / "log").write_bytes(saved)
    assert read_log(tmp_path / "log") == EVENTS


def test_half_an_emoji_and_a_latin_1_file_name_survive():
    events = [*opening(goal="caf\udce9"), ev.Noted("\ud83d and \u2028")]
    assert parse_log(encode_log(events), "log") == events


def test_a_log_fed_byte_by_byte_gives_the_same_events():
    reader = LogReader("log")
    assert [event for byte in LOG for event in reader.feed(bytes([byte]))] == EVENTS


def test_the_kept_sample_of_format_1_still_opens():
    events = read_log(Path(__file__).parent / "samples/format-1.jsonl")
    state = fold_all(events)
    assert (state.status, state.step, list(state.patch)) == ("completed", 2, ["prices.py"])
    assert len({type(event) for event in events}) == 46
