# Each target sets up .venv first, so all of them work on a fresh clone.

PYTHON ?= python3
PYTEST_ARGS ?=
FUZZ_ARGS ?=
BIN := .venv/bin

.PHONY: example test lint docs benchmark fuzz

# Generate the example operator's bundle as olmtool.yaml describes it, and validate it.
example: .venv/installed
	$(BIN)/olmtool generate bundle --version 1.2.0
	$(BIN)/olmtool validate bundle

test: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The rule reference comes from the rules' declarations; a test keeps it current.
docs: .venv/installed
	$(BIN)/olmtool rules --format markdown > .venv/rules.md
	mv .venv/rules.md docs/rules.md

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

# Run by hand, so atheris is not among the development dependencies. See tests/fuzz/README.md.
fuzz: .venv/installed-dev
	$(BIN)/pip install --quiet --disable-pip-version-check atheris
	$(BIN)/python -m tests.fuzz $(FUZZ_ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("olmtool needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
