import asyncio

from tests.support import stories
from tether_tui.core import events as ev
from tether_tui.ui.feeds import Follower


async def test_a_burst_from_several_sessions_is_one_frame_with_every_event():
    feeds, frames, drawn = [stories.Story(), stories.Story()], [], asyncio.Event()

    def draw():
        frames.append([len(follower.timeline) for follower in followers])
        drawn.set()

    followers = [Follower(feed, draw) for feed in feeds]
    for follower in followers:
        follower.start()
        follower.feed.add(*[ev.TextStreamed("word ")] * 100)
    await drawn.wait()
    for follower in followers:
        follower.stop()
    assert frames == [[len(feed.events) for feed in feeds]]
