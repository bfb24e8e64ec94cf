# Needs only Python 3.11 or later. Each target installs what it lacks into .venv.

PORT ?= 8000
RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(RECENT)' 2>/dev/null && echo $$python && exit; done; echo python3)
BIN := .venv/bin

.PHONY: help run test test-system test-apart install lint bench constraints
.NOTPARALLEL:

help:
	@echo "make run          Serve the demo shop (PORT=$(PORT))"
	@echo "make test         Test every area, in parallel (ARGS go to pytest)"
	@echo "make test-system  Test faults, fuzzing, installation and long browser walks"
	@echo "make test-apart   As make test, on a Postgres and a Valkey started apart"
	@echo "make lint         Check style, types and imports"
	@echo "make bench        Run the benchmarks (ARGS go to them)"
	@echo "make install      Install everything into .venv"
	@echo "make constraints  Update constraints.txt from pyproject.toml"

# With no bytecode, each of the five processes would compile all that it imports, at each start.
run: .venv/app.installed
	@unset PYTHONDONTWRITEBYTECODE; exec $(BIN)/python manage.py serve --demo --port $(PORT)

test: install
	$(BIN)/python -m pytest -n auto $(ARGS)

test-system: install .venv/mem0.installed
	$(BIN)/python -m pytest -n auto -m system $(ARGS)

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

# uv installs several times faster than pip, but does not read pip's settings. So pip does the work
# where those name an index or a proxy, and wherever uv fails.
PIP := $(BIN)/python -m pip --disable-pip-version-check
define install-packages
@echo "Installing Python packages into .venv..."
@{ ! $(PIP) config list | grep -Eq '\.(index-url|no-index|proxy)=' \
	&& $(PIP) install --quiet --constraint constraints.txt uv \
	&& $(BIN)/uv pip install --quiet --python $(BIN)/python \
		--constraint constraints.txt --editable '$(1)'; } 2>/dev/null \
	|| $(PIP) install --quiet --no-compile --constraint constraints.txt --editable '$(1)'
endef

# Nothing is compiled ahead, since a start imports only a small part of what is installed.
.venv/app.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install-packages,.)
	@touch $@

# The tests start many processes, some of which may not write bytecode.
.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install-packages,.[dev])
	@echo "Compiling them..."
	@$(BIN)/python -W ignore -m compileall -qq -j 0 .venv/lib || true
	@touch $@ .venv/app.installed

# Mem0's two clients, which are tested against us. They stay apart, as they pin older libraries.
.venv/mem0.installed: | $(BIN)/pip
	$(PIP) install --quiet --no-compile --no-warn-conflicts --upgrade \
		--target .venv/mem0/python mem0ai==2.2.1
	! command -v npm >/dev/null || npm install --silent --no-audit --no-fund --ignore-scripts \
		--legacy-peer-deps --prefix .venv/mem0 mem0ai@3.3.1
	@touch $@

$(BIN)/pip:
	@"$(PYTHON)" -c '$(RECENT)' 2>/dev/null || { \
		echo "Symfonic needs Python 3.11 or later, and $(PYTHON) is older or missing." \
			"Install one, or name it: make PYTHON=/path/to/python $(MAKECMDGOALS)" >&2; exit 1; }
	@"$(PYTHON)" -c 'import ensurepip, venv' 2>/dev/null || { \
		echo "$(PYTHON) cannot make a virtual environment." \
			"On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	@echo "Making .venv..."
	@"$(PYTHON)" -m venv .venv
