"""Sessions as a person keeps track of them: one row for each thread of work, grouped by what it needs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from tether_tui.core.result import Result
from tether_tui.session.last import belongs
from tether_tui.session.listing import Listing


class Group(IntEnum):
    NEEDS_YOU = 0
    WORKING = 1
    TO_REVIEW = 2
    DONE = 3


@dataclass(frozen=True)
class Overlap:
    """The files that a session changes and others do too, none of which has landed."""

    paths: tuple[str, ...]
    sessions: tuple[str, ...]
    goals: tuple[str, ...]


@dataclass(slots=True)
class Thread:
    """A session, after those that it is a follow-up to."""

    chain: list[Listing]
    group: Group
    here: bool
    """It belongs to the project in the current folder."""
    overlap: Overlap | None

    @property
    def latest(self) -> Listing:
        return self.chain[-1]

    @property
    def result(self) -> Result:
        return self.chain[-1].result

    def holds(self, id: str) -> bool:
        return any(listing.result.id == id for listing in self.chain)

    @property
    def cost(self) -> float | None:
        costs = [each.result.cost for each in self.chain if each.result.cost is not None]
        return sum(costs) if costs else None

    @property
    def work(self) -> Listing:
        return _work(self.chain)

    @property
    def patches(self) -> list[Listing]:
        """An earlier patch counts if it landed. Otherwise it was carried over, or given up."""
        return [each for each in self.chain if each.result.applied or each.result.branch or each is self.work]

    @property
    def uncommitted(self) -> Result | None:
        """The last patch on the project, if it can still be undone or committed."""
        applied = [each.result for each in self.chain if each.result.applied]
        if applied and not (applied[-1].commit or self.result.active):
            return applied[-1]
        return None


def arrange(listings: Sequence[Listing], folder: str) -> list[Thread]:
    """The threads of the project at `folder` first, each part by its groups."""
    by_id = {listing.result.id: listing for listing in listings}
    overlaps = find_overlaps(listings)
    projects = {listing.result.project for listing in listings}
    here = {project for project in projects if belongs(project, Path(folder))}

    threads = []
    for last in _latest(listings):
        chain = _chain(last, by_id)
        group = _group(last)
        if group == Group.DONE and _group(_work(chain)) == Group.TO_REVIEW:
            group = Group.TO_REVIEW
        threads.append(Thread(chain, group, last.result.project in here, overlaps.get(last.result.id)))

    return sorted(threads, key=_order)


def find_overlaps(listings: Sequence[Listing]) -> dict[str, Overlap]:
    """By id. The sessions of a comparison are meant to change the same files, and are left out."""
    changers: dict[tuple[str, str], list[str]] = defaultdict(list)
    goals = {}
    for listing in _latest(listings):
        result = listing.result
        if _group(listing) != Group.DONE and not (listing.batch or result.task_id or result.applied):
            goals[result.id] = result.goal
            for path in result.changed:
                changers[result.project, path].append(result.id)

    paths: dict[str, list[str]] = defaultdict(list)
    others: dict[str, set[str]] = defaultdict(set)
    for (_, path), ids in changers.items():
        if len(ids) > 1:
            for id in ids:
                paths[id].append(path)
                others[id].update(ids)

    overlaps = {}
    for id, shared in paths.items():
        ids = sorted(others[id] - {id})
        overlaps[id] = Overlap(tuple(shared), tuple(ids), tuple(goals[other] for other in ids))
    return overlaps


def _latest(listings: Sequence[Listing]) -> list[Listing]:
    followed = {listing.result.follows for listing in listings}
    return [listing for listing in listings if listing.result.id not in followed or listing.result.active]


def _chain(last: Listing, by_id: Mapping[str, Listing]) -> list[Listing]:
    chain = {last.result.id: last}
    while (id := last.result.follows) and id in by_id and id not in chain:
        last = by_id[id]
        chain[id] = last
    return list(reversed(chain.values()))


def _work(chain: Sequence[Listing]) -> Listing:
    """The last session that was not a question. Asking about a patch must not hide it."""
    return next((each for each in reversed(chain) if each.result.job != "ask"), chain[-1])


def _group(listing: Listing) -> Group:
    result = listing.result
    if result.waiting or (result.reason == "needs_answer" and not result.applied):
        return Group.NEEDS_YOU
    if result.active:
        return Group.WORKING
    if result.can_apply and not (listing.undone or listing.batch):
        return Group.TO_REVIEW
    return Group.DONE


def _order(thread: Thread) -> tuple[bool, Group, float]:
    """Whoever has waited longest comes first. Rows at work keep their places while their logs grow."""
    if thread.group == Group.NEEDS_YOU:
        time = thread.latest.updated
    elif thread.group == Group.WORKING:
        time = thread.result.started
    else:
        time = -thread.latest.updated
    return not thread.here, thread.group, time
