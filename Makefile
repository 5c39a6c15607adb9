PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check

.PHONY: run test lint wheel

run: .venv/installed
	$(BIN)/affordant $(ARGS)

test: .venv/installed-dev .venv/browser
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the wheel, and does the main job with it from another folder. Only the dependencies come from .venv.
wheel: .venv/installed
	$(BIN)/python -m pip wheel --disable-pip-version-check --no-deps --quiet --wheel-dir dist .
	folder=$$(mktemp -d) && trap 'rm -rf $$folder' EXIT \
		&& $(INSTALL) --no-deps --quiet --no-index --find-links dist --target $$folder/site affordant \
		&& cd $$folder && PYTHONPATH=site site/bin/affordant ask --home home "turn on the faucet"

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Affordant needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	@echo "Installing into .venv: about 6 GB on Linux, where torch brings CUDA libraries (docs/install.md shows how to skip them)."
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) -e .
	$(BIN)/python -m compileall -q assistant tools
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -e '.[dev]'
	touch $@

# The page's tests use Chromium or Chrome from PATH, else Playwright's own.
.venv/browser: .venv/installed-dev
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { test "$$(id -u)" = 0 && apt-get update && apt-get install -y chromium; } \
		|| $(BIN)/playwright install chromium
	touch $@
