PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check
MAIN_JOB := $(BIN)/affordant ask --home home "turn on the faucet"

.PHONY: run test manual lint wheel

run: .venv/installed
	$(BIN)/affordant $(ARGS)

test: .venv/installed-dev .venv/browser
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

manual:
	$(MAKE) test ARGS='-m manual --dist load tests/test_manual.py'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Does the main job in a new environment and another folder: from the wheel, and then from the git URL.
wheel:
	folder=$$(mktemp -d) && trap 'rm -rf $$folder' EXIT && $(PYTHON) -m venv $$folder/.venv && cd $$folder \
		&& $(BIN)/pip wheel --disable-pip-version-check --no-deps --quiet --wheel-dir . "$(CURDIR)" \
		&& $(INSTALL) --quiet affordant-*.whl && $(MAIN_JOB) \
		&& $(INSTALL) --quiet --force-reinstall --no-deps "git+file://$(CURDIR)" && $(MAIN_JOB) \
		&& mkdir -p "$(CURDIR)/dist" && mv affordant-*.whl "$(CURDIR)/dist"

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
