from tether_tui.core.files import File
from tether_tui.patch.shrink import MOST_RUNS, shrink

OLD = "def f(a):\n    b = a + 1\n    c = b * 2\n    print(c)\n    return c\n"


async def smallest(old, new, passes, others=None):
    """Also gives the texts that were run."""
    ran = []

    async def is_green(changes):
        ran.append(changes["f.py"].data.decode())
        return passes(ran[-1])

    changes = {"f.py": File(new.encode())} | (others or {})
    return await shrink(changes, {"f.py": File(old.encode())}.get, is_green), ran


async def test_a_rename_that_the_fix_does_not_need_is_taken_back_with_the_line_ends_kept():
    old = OLD.replace("\n", "\r\n")
    new = old.replace("+ 1", "- 1").replace("c", "total")
    changes, _ = await smallest(old, new, lambda text: "- 1" in text and text.count("total") in (0, 3))

    assert changes == {"f.py": File(old.replace("+ 1", "- 1").encode())}


async def test_parts_that_are_needed_together_stay_and_so_does_a_new_file():
    needed, added = (
        "import math\n" + OLD.replace("return c", "return math.ceil(c)"),
        {"g.py": File(b"x = 1\n")},
    )
    changes, _ = await smallest(
        OLD, needed.replace("+ 1", "+ 1.0"), lambda text: text.count("math") == 2, added
    )

    assert changes == {"f.py": File(needed.encode())} | added


async def test_a_patch_of_one_part_and_mixtures_that_do_not_parse_cost_no_run():
    for new in (
        OLD.replace("+ 1", "- 1"),
        OLD.replace("b = a", "b = [a").replace("b * 2", "2]").replace("c =", ","),
    ):
        changes, ran = await smallest(OLD, new, lambda text: True)
        assert (changes["f.py"].data.decode(), ran) == (new, [])


async def test_the_number_of_runs_is_bounded():
    old = "".join(f"x{n} = 0\n" for n in range(50))
    changes, ran = await smallest(old, old.replace("= 0", "= 1"), lambda text: False)

    assert len(ran) == MOST_RUNS and changes["f.py"].data.count(b"= 1") == 50
