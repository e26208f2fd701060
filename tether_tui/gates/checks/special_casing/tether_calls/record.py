"""The hook in the test run. It costs next to nothing until a changed module is imported."""

from __future__ import annotations

from .plan import ReplayPlan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import SourceFileLoader
    from types import CodeType


def start() -> None:
    """Record the calls to changed functions from now on. No failure here may fail a test."""
    try:
        plan = ReplayPlan()
    except (OSError, ValueError, EOFError):
        return

    def compile_module(loader: SourceFileLoader, path: str) -> CodeType | None:
        try:
            from .instrument import instrumented

            return instrumented(plan, loader, path)
        except Exception:
            return None

    plan.intercept({target.path for target in plan.targets}, compile_module)
