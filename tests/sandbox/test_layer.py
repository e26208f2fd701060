"""What a session adds to the sandbox: a /tmp that lasts, and the libraries that were installed for it."""

import sys
from dataclasses import replace

import pytest

from tests.support.files import write
from tests.support.sandboxes import BACKENDS, ISOLATED, OLD_BWRAP
from tether_tui.core.files import Layer


@pytest.mark.parametrize("backend", ISOLATED)
async def test_a_given_tmp_lasts_and_other_commands_do_not_see_it(run, make_tree, home):
    tree = make_tree()
    tmp = home / "tmp"
    tmp.mkdir()

    await run("echo kept > /tmp/note", tree, tmp=tmp)

    assert (await run("cat /tmp/note", tree, tmp=tmp)).output == "kept\n"
    assert (await run("cat /tmp/note", tree)).exit_code == 1


@pytest.mark.parametrize("backend", [*BACKENDS, OLD_BWRAP])
async def test_a_layer_comes_before_the_users_libraries(run, project, make_tree, home):
    write(project, {"node_modules/a.js": "users\n"})
    files = {"project/node_modules/a.js": "sessions\n", "python/added.py": "print('imported')"}
    layer = Layer(write(home / "layer", files), ("node_modules",))
    tree = make_tree()

    script = f"cat node_modules/a.js; {sys.executable} -c 'import added'"
    done = await run(script, replace(tree, layer=layer))

    assert done.output == "sessions\nimported\n"
    assert (await run("cat node_modules/a.js", tree)).output == "users\n"
