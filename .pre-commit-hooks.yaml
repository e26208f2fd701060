- id: tether-check
  name: tether check
  description: Run the tests on what is staged, and refuse a green that comes from tampering or special-casing.
  entry: tether check --staged --fail-on suspect
  # With `python`, the hook's own environment would hide the one that has the project's dependencies.
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
