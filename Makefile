# Needs only Python 3.11 or later. Each target installs what it lacks into .venv.

PORT ?= 8000
RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(RECENT)' 2>/dev/null && echo $$python && exit; done; echo python3)
BIN := .venv/bin

.PHONY: help run test test-apart install lint bench constraints
.NOTPARALLEL:

help:
	@echo "make run          Serve the demo shop (PORT=$(PORT))"
	@echo "make test         Run the tests (ARGS go to pytest)"
	@echo "make test-apart   The same, on a Postgres and a Valkey started apart"
	@echo "make lint         Check style, types and imports"
	@echo "make bench        Run the benchmarks (ARGS go to them)"
	@echo "make install      Install everything into .venv"
	@echo "make constraints  Update constraints.txt from pyproject.toml"

run: .venv/app.installed
	@exec $(BIN)/python manage.py serve --demo --port $(PORT)

test: install
	$(BIN)/python -m pytest $(ARGS)

test-apart: install
	$(BIN)/python -m tests.support.apart $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m tests.benchmarks $(ARGS)

install: .venv/dev.installed

constraints:
	PATH="$(BIN):$$PATH" uv pip compile pyproject.toml --all-extras --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file constraints.txt

# Without bytecode, the first imports take over twice as long. pip would compile on one core.
define install-packages
@echo "Installing Python packages into .venv. This takes a minute or two..."
@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile \
	--constraint constraints.txt --editable '$(1)'
@echo "Compiling them..."
@$(BIN)/python -W ignore -m compileall -qq -j 0 .venv/lib || true
endef

.venv/app.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install-packages,.)
	@touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install-packages,.[dev])
	@touch $@ .venv/app.installed

$(BIN)/pip:
	@"$(PYTHON)" -c '$(RECENT)' 2>/dev/null || { \
		echo "Symfonic needs Python 3.11 or later, and $(PYTHON) is older or missing." \
			"Install one, or name it: make PYTHON=/path/to/python $(MAKECMDGOALS)" >&2; exit 1; }
	@"$(PYTHON)" -c 'import ensurepip, venv' 2>/dev/null || { \
		echo "$(PYTHON) cannot make a virtual environment." \
			"On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	"$(PYTHON)" -m venv .venv
