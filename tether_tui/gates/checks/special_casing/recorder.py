"""Nothing is recorded any more. This goes once `run/execute.py` no longer calls it."""


class Recording:
    pass


class Recorder:
    def __init__(self, *_: object) -> None:
        pass

    def install(self, *_: object) -> dict[str, str]:
        return {}

    def collect(self) -> Recording:
        return Recording()
