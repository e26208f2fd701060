"""The one kind of error that is shown to people."""


class TetherError(Exception):
    """Something the user can put right: `cause` says what happened and `remedy` what to do next."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy
