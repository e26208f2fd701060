"""Every runner that Tether knows. An earlier one is asked first, for a guess and for results."""

from tether_tui.gates.runners import cargo, junit, node, others, pytest, tap, unittest

RUNNERS = (
    junit.JUNIT,
    pytest.PYTEST,
    unittest.UNITTEST,
    others.NPM,
    cargo.CARGO,
    others.GO,
    # After the runners, because `make test` often installs things, and the gate has no network.
    others.MAKE,
    tap.TAP,
    node.NODE,
    *others.SETTINGS_ONLY,
)
BY_NAME = {runner.name: runner for runner in RUNNERS}
