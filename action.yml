name: Tether check
description: Run a project's tests on a change, and report whether the green can be trusted.
branding:
  icon: anchor
  color: green

inputs:
  verify:
    description: The commands that must pass, one on each line. Default is `verify` in the base's [tool.tether].
    default: ""
  base:
    description: The revision before the change. Default is the pull request's base, or the commit before a push.
    default: ""
  fail-on:
    description: The mildest verdict that fails the job, one of tampered, suspect and review. Red always does.
    default: suspect
  protect:
    description: More files that the change must not need to edit, one glob on each line.
    default: ""
  sandbox:
    description: Where the tests run. A job's machine is thrown away, so by default they run on it directly.
    default: subprocess
  working-directory:
    description: The project's folder in the repository.
    default: .

runs:
  using: composite
  steps:
    # Not on PATH, where it would take the place of the Python that has the project's dependencies.
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tether"
        "$RUNNER_TEMP/tether/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    # Inputs go through the environment, so that none of them is read as shell text.
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        VERIFY: ${{ inputs.verify }}
        PROTECT: ${{ inputs.protect }}
        BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        FAIL_ON: ${{ inputs.fail-on }}
        SANDBOX: ${{ inputs.sandbox }}
      run: |
        # The first push of a branch has only zeros for the commit before it.
        if [[ "$BASE" =~ ^0*$ ]]; then BASE="HEAD^"; fi
        if ! base=$(git merge-base --end-of-options "$BASE" HEAD); then
          echo "::error title=Tether::The base is not in this checkout. Give actions/checkout 'fetch-depth: 0'."
          exit 2
        fi
        options=(--base "$base" --fail-on "$FAIL_ON" --sandbox "$SANDBOX" --format github)
        while IFS= read -r line; do [[ -z "$line" ]] || options+=(--verify "$line"); done <<< "$VERIFY"
        while IFS= read -r line; do [[ -z "$line" ]] || options+=(--protect "$line"); done <<< "$PROTECT"
        "$RUNNER_TEMP/tether/bin/tether" check "${options[@]}"
