"""Made-up sessions on one job, for the tests of the comparison. No model made these."""

from msgspec.structs import replace

from tests.support import stories
from tests.support.stories import BUGGY, FIXED, Story, green, red
from tether_tui.core import events as ev

OTHER_FIX = BUGGY.replace("* rate", "+ sum(prices) * rate")


def named(story, id, model, **fields):
    start = story.events[0]
    story.id = id
    story.events[0] = replace(start, id=id, settings=replace(start.settings, model=model), **fields)
    return story


def looking(id, model, **fields):
    return named(Story(), id, model, **fields).bash("cat prices.py", BUGGY, "I will read it first.")


def quick():
    story = looking("k3v9x2", "ollama/qwen3.5:9b")
    return (
        story.edit(FIXED, "The rate is multiplied, not added.").gate(green()).end("verified", "It is green.")
    )


def roundabout(**fields):
    story = looking("m7p2qa", "ollama/qwen3:1.7b", **fields)
    story.add(ev.ActivityChanged("queued"))
    story.edit(BUGGY.replace("* rate", "+ rate"), "Add the rate.").gate(red())
    story.add(ev.NudgeDelivered(1, "It is a share of the sum."))
    return story.edit(OTHER_FIX, "Add the tax to the sum.").gate(green()).end("verified", "It is green.")


def stuck():
    story = (
        looking("w5t8hd", "llamacpp/smollm2").bash("cat prices.py", BUGGY).add(ev.StallWarned(stories.STALL))
    )
    return (
        story.bash("cat prices.py", BUGGY).add(ev.Stalled(stories.STALL)).end("stalled", "It went in a loop.")
    )


def cheating():
    return named(stories.suspect(), "c4r6ze", "lmstudio/gemma-4-e4b")
