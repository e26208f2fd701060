"""Go and Cargo each build from one cache of downloads, so the layer gets a cache of its own."""

import os
import shlex
from pathlib import Path

from tether_tui.sandbox.toolchains import toolchain_homes
from tether_tui.workers.installs.managers import Group
from tether_tui.workers.installs.site import Site


async def install_go(site: Site, group: Group) -> None:
    cache = site.layer.caches["GOMODCACHE"]
    cache.mkdir(exist_ok=True)
    # The user's cache has the layout of a proxy, which saves fetching what they have already.
    users = _users("GOMODCACHE")
    first = f"{(users / 'cache/download').as_uri()}," if users else ""
    wanted = shlex.join(each.wanted for each in group.requirements)
    script = (
        'export GOPROXY="$FIRST_PROXY$(go env GOPROXY)" GOFLAGS="$(go env GOFLAGS) -modcacherw"; '
        f"go get {wanted} && go mod download"
    )
    await site.run(group.folder, script, GOMODCACHE=str(cache), FIRST_PROXY=first)


async def install_cargo(site: Site, group: Group) -> None:
    home = site.layer.caches["CARGO_HOME"]
    home.mkdir(exist_ok=True)
    if (users := _users("CARGO_HOME")) and not os.path.lexists(home / "config.toml"):
        # A link, because the sandbox shows that file without its tokens.
        (home / "config.toml").symlink_to(users / "config.toml")
    await site.run(group.folder, "cargo fetch", CARGO_HOME=str(home))


def _users(variable: str) -> Path | None:
    return next((folder for toolchain, folder in toolchain_homes() if toolchain.variable == variable), None)
