"""Driving a screen with Textual's pilot."""

import asyncio
import re
from contextlib import asynccontextmanager

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tether_tui.ui.app import TetherApp


@asynccontextmanager
async def showing(screen, size=(120, 36), **options):
    """`screen` makes the first screen. Gives the pilot."""
    app = TetherApp(screen)
    async with app.run_test(size=size, **options) as pilot:
        await pilot.pause(0)
        yield pilot
        await app.stop_feeds()


class Svg(SingleFileSnapshotExtension):
    file_extension = "svg"
    _write_mode = WriteMode.TEXT


def svg_of(app):
    """A screenshot without its generated ids and its web fonts."""
    svg = re.sub(r"terminal-\d+", "t", app.export_screenshot(simplify=True))
    return re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)


def rows_on(app):
    """The rows of the top screen, as the terminal would show them."""
    return [strip.text for strip in app.screen._compositor.render_strips()]


def text_on(app):
    return "\n".join(row.rstrip() for row in rows_on(app))


async def until(pilot, condition):
    """Wait for `condition()`; or, given text, for that to be on the screen."""
    holds = condition if callable(condition) else lambda: condition in text_on(pilot.app)
    try:
        async with asyncio.timeout(20):
            while not holds():
                await pilot.pause(0.01)
    except TimeoutError:
        raise AssertionError(f"Never saw {condition!r} on:\n{text_on(pilot.app)}") from None


def spot_of(app, text):
    """The cell at which `text` starts, in rows that hold no wide characters."""
    return next((row.index(text), y) for y, row in enumerate(rows_on(app)) if text in row)
