"""From a model's name to a `Model`."""

from tether_tui.models.base import Model
from tether_tui.models.embedded import EmbeddedModel
from tether_tui.models.served import ServedModel
from tether_tui.models.spec import EMBEDDED, key_for, parse_spec


def connect(
    spec: str, *, base_url: str | None = None, context: int | None = None, api_key: str | None = None
) -> Model:
    """Nothing is contacted or imported until `prepare`."""
    target = parse_spec(spec, base_url)
    if target.provider in EMBEDDED:
        return EmbeddedModel(spec, target, context=context)
    return ServedModel(spec, target, context=context, key=key_for(target, api_key))


def server_of(spec: str, base_url: str | None) -> str:
    """The address of the model's server. Embedded models all count as being on one."""
    return parse_spec(spec, base_url).address or "embedded"
