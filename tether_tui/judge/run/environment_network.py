"""Recognise a baseline that failed for want of the network, as when tox, nox or uv install at every run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tether_tui.core.access import Access
from tether_tui.core.settings import Settings
from tether_tui.judge.run.environment_variables import Need, Symptom
from tether_tui.sandbox.environment import is_withheld
from tether_tui.sandbox.registries import registry_files, registry_variables

_OFFLINE = re.compile(
    r"(?i)failure in name resolution|could not resolve host|network is unreachable|EAI_AGAIN"
    r"|nodename nor servname"
)
# Installers say only that they found nothing, or that they were told to stay offline.
_COULD_NOT_FETCH = re.compile(
    r"No matching distribution found|(?i:network (?:was|connectivity is) disabled)"
    r"|All attempts to connect to \S+ failed|ERR_PNPM_(?:META_FETCH_FAIL|NO_OFFLINE_\w+)|ENOTCACHED"
    r"|Error when performing the request to|--offline was specified|you're using offline mode"
    r"|dial tcp: lookup "
)


def missing_network(symptoms: Sequence[Symptom], settings: Settings, *, isolated: bool) -> Iterator[Need]:
    """Even without isolation, installers are told to stay offline, and lack the user's registry settings."""
    outputs = (symptom.text for symptom in symptoms if symptom.is_output)
    if any(map(_COULD_NOT_FETCH.search, outputs)):
        yield from _for_an_installer(settings)
    elif isolated and not settings.network and any(_OFFLINE.search(each.text) for each in symptoms):
        yield Need("The tests use the network, and the sandbox has none.", Access(network=True))


def _for_an_installer(settings: Settings) -> Iterator[Need]:
    if not settings.network:
        cause = "The gate installs packages as it runs, and the sandbox has no network."
        remedy = "A gate that runs the tests in an environment that you have installed needs none."
        yield Need(cause, Access(network=True), remedy)
        return

    names = tuple(name for name in sorted(registry_variables()) if is_withheld(name, settings))
    paths = (str(Path.home() / name) for name in registry_files())
    access = Access(env=names, allow_path=tuple(path for path in paths if path not in settings.allow_path))
    if access.flags:
        yield Need("The gate cannot install a package, and the sandbox hides your registry settings.", access)
