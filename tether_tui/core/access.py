"""What the user can let into the sandbox."""

import shlex

from tether_tui.core.record import Record
from tether_tui.core.settings import Settings


class Access(Record, frozen=True):
    """The fields are those of `Settings`."""

    env: tuple[str, ...] = ()
    allow_port: tuple[int, ...] = ()
    allow_path: tuple[str, ...] = ()
    network: bool = False

    @property
    def flags(self) -> str:
        options = {"--env": self.env, "--allow-port": self.allow_port, "--allow-path": self.allow_path}
        words = [word for flag, values in options.items() for value in values for word in (flag, str(value))]
        return shlex.join([*words, "--network"] if self.network else words)

    def overrides(self, settings: Settings) -> dict[str, object]:
        """The settings that give this access as well as what `settings` already gives."""
        return {
            "env": (*settings.env, *self.env),
            "allow_port": (*settings.allow_port, *self.allow_port),
            "allow_path": (*settings.allow_path, *self.allow_path),
            "network": settings.network or self.network,
        }
