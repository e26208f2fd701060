"""Every runner that Tether knows. An earlier one is asked first, for a guess and for results."""

from tether_tui.judge.runners import (
    cargo,
    go,
    javascript,
    junit,
    linters,
    node,
    others,
    pytest,
    tap,
    unittest,
    wrappers,
)

RUNNERS = (
    junit.JUNIT,
    pytest.PYTEST,
    unittest.UNITTEST,
    javascript.NPM,
    javascript.JEST,
    javascript.VITEST,
    javascript.MOCHA,
    cargo.CARGO,
    go.GO,
    # After the runners, because `make test` often installs things, and the gate has no network.
    others.MAKE,
    tap.TAP,
    node.NODE,
    *linters.LINTERS,
    *wrappers.WRAPPERS,
    *others.SETTINGS_ONLY,
)
BY_NAME = {runner.name: runner for runner in RUNNERS}
