"""A morning's sessions on a made-up shop, for pictures of the home screen. No model made these."""

import os
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from msgspec.structs import replace

from tests.support.sessions import STARTED, save
from tests.support.stories import Story, diff
from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.core.gate import CommandRun, Failure, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Job, Settings
from tether_tui.session import store

SHOP = "/projects/shop"
GATE = "pytest -q"
NOW = STARTED + 86_400
TOTAL = "def total(cart, rate):\n    net = sum(line.price for line in cart)\n    return net * (1 + rate)\n"
ROUNDED = TOTAL.replace(
    "return net * (1 + rate)", "gross = net * (1 + rate)\n    return round_to_cents(gross)"
)
DISCOUNTED = TOTAL.replace("rate):", "rate, code=None):").replace(
    "    return", "    net -= discount(code)\n    return"
)
RATES = 'RATES = {\n    "book": 0.07,\n    "other": 0.19,\n}\n'
QUESTION = (
    "Should half a cent round **up**, as on the printed invoices, or to the even cent, as the ledger does?"
)


def gate(passed, total):
    failures = (Failure("test_cart.py::test_expired_code", "AssertionError", "9.0 != 10.0"),) * (
        passed < total
    )
    run = CommandRun(GATE, int(passed < total), 1.8, "pytest", passed, total, {}, failures)
    return GateResult("red" if failures else "green", (run,), seconds=1.8)


def begun(id, goal, *, worker="ollama/qwen3.5:9b", project=SHOP):
    story = Story(id=id)
    settings = Settings(model=worker, verify=(GATE,))
    story.events = [ev.SessionStarted(ev.FORMAT, id, Job(goal, project), settings)]
    return story.add(ev.GateFinished("baseline", gate(48, 48)))


def edit(story, path, before, after, result, text=""):
    call = Call(f"edit{len(story.events):05}", "edit", {"path": path})
    changes = (diff(before, after, path),)
    story.reply(text, call).add(ev.CallStarted(call), ev.FilesChanged(call.id, changes, changes))
    return story.add(ev.CallFinished(call.id, "ok"), ev.GateFinished("step", result))


def rewrite(story, path, removed, added, result):
    return edit(story, path, "old\n" * removed, "new\n" * added, result)


def at_work():
    rounding = begun("k3v9x2", "Round every total to whole cents")
    rounding.bash(
        "grep -rn 'round(' shop", "shop/invoice.py:41:  round(x + 1e-9, 2)\nshop/ledger.py:17:  round(x, 2)"
    )
    edit(rounding, "shop/cart.py", TOTAL, ROUNDED, gate(48, 48), "The total is rounded once, at the end.")
    rounding.reply(QUESTION).add(ev.QuestionAsked(QUESTION), ev.ActivityChanged("waiting"))

    codes = begun("m7p2qa", "Let a cart take a discount code", worker="openrouter/qwen/qwen3-coder")
    edit(codes, "shop/cart.py", TOTAL, DISCOUNTED, gate(50, 51))
    codes.add(ev.UsageReported(cost=0.084), ev.ActivityChanged("thinking"))

    renaming = begun("w5t8hd", "Rename Basket to Cart everywhere")
    rewrite(renaming, "shop/views.py", 31, 31, gate(48, 48)).add(ev.ActivityChanged("gate"))

    later = begun("r8n4bc", "Show the discount on the invoice")
    later.events = later.events[:1]
    later.add(ev.Queued("until m7p2qa has landed"))
    return [(rounding, 120), (codes, 20), (renaming, 10), (later, 5)]


def ended():
    vat = begun("c4r6ze", "Lower the VAT on books to 5%")
    edit(vat, "shop/tax.py", RATES, RATES.replace("0.07", "0.05"), gate(48, 48))
    vat.add(ev.SessionEnded(Verdict("tests_changed", "test_book_rate now expects 0.05, not 0.07.")))

    export = rewrite(begun("e2x7fs", "Export orders as CSV"), "shop/export.py", 0, 38, gate(47, 47))
    export.end("verified").add(ev.PatchApplied())
    dates = begun("f9y3gt", "Use ISO dates").add(ev.FollowUpStarted("e2x7fs"))
    rewrite(dates, "shop/export.py", 1, 3, gate(48, 48)).end("verified").add(ev.PatchApplied())

    empty = rewrite(begun("h6d2ju", "An empty cart crashes at checkout"), "shop/pay.py", 1, 4, gate(44, 44))
    empty.end("verified").add(ev.PatchApplied(), ev.PatchCommitted("4be07a1"))

    feed = begun("p3q8vw", "Add an Atom feed", project="/projects/blog")
    rewrite(feed, "blog/feed.py", 0, 52, gate(19, 19)).end("verified").add(ev.PatchApplied())
    return [(vat, 660), (export, 3000), (dates, 2400), (empty, 9000), (feed, 80_000)]


def _store(story, seconds_ago):
    story.events[0] = replace(story.events[0], started=NOW - seconds_ago - 60)
    os.utime(store.log_path(save(story.events)), (NOW - seconds_ago, NOW - seconds_ago))
    return story.id


@contextmanager
def busy_day():
    """Inside it, the home screen opens in the shop, and its clock stands still."""
    with ExitStack() as stack:
        stack.enter_context(patch("tether_tui.ui.screens.home.getcwd", lambda: SHOP))
        stack.enter_context(patch("tether_tui.ui.draft.usual_gate", lambda _: GATE))
        stack.enter_context(
            patch("tether_tui.ui.widgets.session_list.time", SimpleNamespace(time=lambda: NOW))
        )

        for story, seconds_ago in ended():
            _store(story, seconds_ago)
        for story, seconds_ago in at_work():
            stack.enter_context(store.locked(_store(story, seconds_ago)))
        yield
