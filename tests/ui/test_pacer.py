import asyncio

from tests.support import stories
from tether_tui.core import events as ev
from tether_tui.ui.feeds import Follower
from tether_tui.ui.pacer import pacer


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


async def test_the_heavy_parts_of_a_frame_leave_room_between_them():
    order, done = [], asyncio.Event()

    def first():
        order.append("first")
        asyncio.get_running_loop().call_soon(order.append, "a key")

    def draw():
        pacer().part(first)
        pacer().part(lambda: order.append("second"))
        pacer().part(done.set)

    pacer().request(draw)
    await done.wait()
    assert order == ["first", "a key", "second"]
