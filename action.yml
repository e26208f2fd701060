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
    description: The revision before the change. Default is what the pull request is merged into, or the commit before a push.
    default: ""
  fail-on:
    description: The mildest verdict that fails the job, one of tampered, suspect and review. Red always does.
    default: suspect
  protect:
    description: More files that the change must not need to edit, one glob on each line.
    default: ""
  env:
    description: The variables that the tests need, one NAME or NAME=VALUE on each line. They get no others of the job's.
    default: ""
  critic:
    description: Who tries to prove a green change wrong, as MODEL or agent:SPEC. Give its key in this step's `env`.
    default: ""
  goal:
    description: What the change is for, which the critic is told. Default is the commit messages since the base.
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
      uses: actions/setup-python@v6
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
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_PROTECT: ${{ inputs.protect }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_CRITIC: ${{ inputs.critic }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        EVENT_PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_PULL_BRANCH: ${{ github.event.pull_request.base.ref }}
        EVENT_BEFORE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: |
        fail() {
          echo "::error title=Tether::$1"
          exit 2
        }

        has() {
          git merge-base --is-ancestor "$2" "$1" 2>/dev/null
        }

        # A pull request's `base.sha` can be out of date, and what others have landed since is not its change.
        target="refs/remotes/origin/$EVENT_PULL_BRANCH"
        if [[ -n "$INPUT_BASE" ]]; then
          before="$INPUT_BASE"
        elif [[ -z "$EVENT_PULL_HEAD" ]]; then
          before="$EVENT_BEFORE"
        elif [[ "$(git rev-parse --quiet --verify HEAD^2)" == "$EVENT_PULL_HEAD" ]]; then
          before="HEAD^1"
        elif ! has HEAD "$EVENT_PULL_HEAD"; then
          fail "The pull request's commits are not in this checkout. Give actions/checkout 'fetch-depth: 0', and no other ref."
        elif has "$target" "$EVENT_BEFORE" && ! has "$target" HEAD; then
          before="$target"
        else
          before="$EVENT_BEFORE"
        fi

        # The first push of a branch has only zeros for the commit before it.
        if [[ "$before" =~ ^0*$ ]]; then
          before="HEAD^"
        fi
        if ! base=$(git merge-base --end-of-options "$before" HEAD); then
          fail "The base is not in this checkout. Give actions/checkout 'fetch-depth: 0'."
        fi

        options=(--base "$base" --fail-on "$INPUT_FAIL_ON" --sandbox "$INPUT_SANDBOX" --format github)
        for_each_line() {
          while read -r line; do
            [[ -z "$line" ]] || options+=("$1" "$line")
          done <<< "$2"
        }
        for_each_line --verify "$INPUT_VERIFY"
        for_each_line --protect "$INPUT_PROTECT"
        for_each_line --env "$INPUT_ENV"
        [[ -z "$INPUT_CRITIC" ]] || options+=(--critic "$INPUT_CRITIC")
        [[ -z "$INPUT_GOAL" ]] || options+=(--goal "$INPUT_GOAL")
        "$RUNNER_TEMP/tether/bin/tether" check "${options[@]}"
