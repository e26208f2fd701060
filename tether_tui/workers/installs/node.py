"""Node libraries go into a copy of the user's `node_modules`, which then takes its place.

No install script runs: the worker can edit the project's own, and they would have the network.
"""

import posixpath
import re
import shlex

from tether_tui.core.files import File
from tether_tui.workers.installs.managers import Group
from tether_tui.workers.installs.site import Site
from tether_tui.workspace.nofollow import create_at, open_folder, remove

_INSTALL = {
    "npm": "npm install --ignore-scripts --no-audit --no-fund",
    "pnpm": "pnpm install --ignore-scripts --no-frozen-lockfile --reporter=append-only",
    "yarn": "yarn install --ignore-scripts --non-interactive",
    "bun": "bun install --ignore-scripts",
}
_NEWER_YARN = "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode=skip-build"
_STORE = re.compile(r"""^(\s*"?storeDir"?: *"?).*?(/v\d+"?,?)$""", re.MULTILINE)


async def install(site: Site, group: Group) -> None:
    script = _INSTALL[group.manager.name]
    if group.manager.name == "yarn" and "\n__metadata:" in site.text(group.lock_file):
        script = _NEWER_YARN
    elif group.manager.name == "pnpm":
        store = str(site.scratch / "work/store")
        _move_store(site, posixpath.join(group.folder, "node_modules"), store)
        script += f" --store-dir {shlex.quote(store)}"
    await site.run(group.folder, script)


def _move_store(site: Site, modules: str, store: str) -> None:
    """The user's store is not ours to write. Finding another one, pnpm would fetch every package again."""
    if text := site.text(modules, ".modules.yaml"):
        moved = _STORE.sub(lambda line: line[1] + store + line[2], text)
        remove(site.tree.root, f"{modules}/.modules.yaml")
        with open_folder(site.tree.root, modules) as folder:
            create_at(folder, ".modules.yaml", File(moved.encode()))
