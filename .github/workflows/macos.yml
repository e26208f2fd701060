# Only a Mac can show that Seatbelt accepts Tether's profile and enforces it.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  seatbelt:
    runs-on: macos-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          python -m venv .venv
          .venv/bin/pip install -r requirements.lock
          .venv/bin/pip install --no-deps --no-build-isolation -e .
      - name: Test the sandbox
        run: .venv/bin/pytest -ra tests/sandbox/seatbelt tests/sandbox/test_mac_paths.py
      - name: Show what Seatbelt denied
        if: failure()
        run: log show --last 15m --style compact --predicate 'sender == "Sandbox"' | tail -n 300
