PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# The tests start Tether hundreds of times, and compiling it each time would double their cost.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint lock reference screenshots

demo: $(READY)
	@$(BIN)/tether demo $(ARGS)

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(READY)
	$(BIN)/python -m tests.reference

screenshots: $(READY)
	$(BIN)/python -m tests.screenshots

# Needs uv. The two --no options keep download addresses out of the file.
lock:
	uv pip compile -q --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o requirements.lock

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Tether needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.lock
	$(BIN)/pip install -q --no-deps --no-build-isolation -e .
	@touch $@
