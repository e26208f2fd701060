import json

from deploy.merge import merged, nested


class Profiles:
    """A document with shared `defaults`, and `profiles` that each change some of them."""

    def __init__(self, text):
        document = json.loads(text)
        self.defaults = document["defaults"]
        self.profiles = document["profiles"]

    def settings(self, name, overrides=()):
        """`overrides` come from the command line, as in `database.port=5433`."""
        settings = merged(self.defaults, self.profiles[name])
        for override in overrides:
            key, _, text = override.partition("=")
            settings = merged(settings, nested(key, _value(text)))
        return settings


def _value(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
