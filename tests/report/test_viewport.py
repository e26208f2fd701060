from hypothesis import given
from hypothesis import strategies as st

from tether_tui.report.text.document import Blocks, fixed
from tether_tui.report.text.viewport import Viewport


@given(st.lists(st.integers(0, 9), max_size=12), st.lists(st.integers(-15, 15), max_size=8), st.booleans())
def test_scrolling_by_blocks_is_scrolling_by_rows(heights, moves, follows):
    blocks = [[((f"{block}.{row}", ""),) for row in range(height)] for block, height in enumerate(heights)]
    flat = [line for block in blocks for line in block]
    viewport = Viewport(Blocks(fixed(*block) for block in blocks), follows=follows)
    viewport.width, viewport.height = 10, 5
    bottom = max(len(flat) - 5, 0)
    top = bottom if follows else 0
    for move in moves:
        viewport.scroll(move)
        top = min(max(top + move, 0), bottom)
        rows = viewport.rows()
        assert [line for _, line in rows] == flat[top : top + 5]
        assert viewport.following == (follows and top == bottom)
        assert bool(viewport.thumb(rows)) == (bottom > 0)


def test_only_the_blocks_in_view_are_laid_out():
    drawn = []
    blocks = Blocks(lambda _, n=n: drawn.append(n) or [(("row", ""),)] for n in range(100_000))
    viewport = Viewport(blocks, follows=True)
    viewport.width, viewport.height = 10, 20
    viewport.thumb(viewport.rows())
    viewport.go_to(viewport.place_at(0.5))
    viewport.thumb(viewport.rows())
    assert len(drawn) < 50
