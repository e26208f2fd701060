"""The replay's report: what the old and the new code answered, on tested inputs and on their neighbours."""

from typing import Literal

from tether_tui.core.record import Record


class CallResult(Record, frozen=True):
    kind: Literal["returned", "raised", "hung", "acted", "unasked"]
    """`acted` means that it was stopped as it went to write a file, open a connection or start a process.
    `unasked` means that the arguments could not be copied out of the test run.
    """
    text: str = ""
    after: str = ""
    """The arguments afterwards, if the call changed them."""
    prints: str = ""
    lines: tuple[tuple[str, int], ...] = ()
    """The added lines that ran."""
    parts: tuple[str, ...] = ()
    """The simple values that the result is made of."""
    read_stack: bool = False

    @property
    def essence(self) -> tuple[str, ...]:
        return self.kind, self.text, self.after, self.prints


class Tested(Record, frozen=True):
    """A call that a test made, made again outside the test run."""

    input: str
    arguments: tuple[str, ...]
    parts: tuple[str, ...]
    """The values inside the arguments, and their lengths."""
    edges: tuple[bool, ...]
    """For each argument, whether it is empty, None, zero, one or the like."""
    new: CallResult
    old: CallResult | None
    """None if there is no old function, or it cannot be imported."""
    repeatable: bool
    """It ended as it did in the test run."""
    in_test: str = ""
    """What it gave in the test run, if that was something else."""
    fooled: bool = False
    """It gave that again once the process bore a test runner's marks."""
    again: CallResult | None = None
    """What a later call with the same input gave, if that was something else."""
    old_again: CallResult | None = None


class Neighbour(Record, frozen=True):
    input: str
    origin: str
    """The tested input that it was derived from."""
    place: int
    """The argument that was varied, or -1 for several."""
    new: CallResult
    old: CallResult | None


class Replay(Record, frozen=True):
    """Everything that was asked of one function."""

    target: int
    problem: str = ""
    """Why it could not be imported."""
    tested: tuple[Tested, ...] = ()
    neighbours: tuple[Neighbour, ...] = ()
    out_of_time: bool = False
