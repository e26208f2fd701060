"""The errors that are shown to people, and to models."""


class TetherError(Exception):
    """Something the user can put right: `cause` says what happened and `remedy` what to do next."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class NoRoomForSession(TetherError):
    """The disk refused a new session. That is no mistake of usage, so `--json` still gets a value."""


class EditError(Exception):
    """Why nothing was changed, worded for the model."""
