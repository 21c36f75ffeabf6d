# Each target sets up what it needs in .venv. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
INSTALLED := .venv/installed
DEV_INSTALLED := .venv/dev-installed
AXE := .venv/axe/node_modules/axe-core/axe.min.js
# The tests start thousands of Python processes, and each would compile the referee anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-slow test-long test-starters lint generate bench soak pins check-version release

demo: $(INSTALLED)
	@PATH="$(CURDIR)/$(BIN):$$PATH" pitspit demo
	@echo "First put pitspit on your PATH with: . $(BIN)/activate"

install: $(INSTALLED)

test: $(DEV_INSTALLED)
	$(BIN)/pytest -m "not slow and not long" -n auto --dist worksteal

test-slow: $(DEV_INSTALLED) $(AXE)
	$(BIN)/pytest -m "slow and not long" -n auto --dist loadfile

test-long: $(DEV_INSTALLED)
	$(BIN)/pytest -m long -n auto

# It needs every language's toolchain: with CI set, a missing one is a failure.
test-starters: $(DEV_INSTALLED)
	CI=true $(BIN)/pytest tests/starters

lint: $(DEV_INSTALLED) check-version
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 --config-file mypy-windows.ini
	$(BIN)/buf lint
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate.py --check

generate: $(DEV_INSTALLED)
	$(BIN)/python scripts/generate.py

# ONLY="spit stalls" runs some of the benchmarks.
bench: $(DEV_INSTALLED)
	$(BIN)/python -m tests.benchmarks $(ONLY)

soak: $(DEV_INSTALLED)
	$(BIN)/python -m tests.benchmarks soak soak-contest soak-cluster

pins: $(BIN)/python
	$(PIP) install --quiet --upgrade --upgrade-strategy eager --editable ".[dev]"
	{ head -n 1 requirements-dev.txt; $(PIP) freeze --exclude-editable; } \
		| sed '/^backports.zstd/s/$$/; python_version < "3.14"/' > .venv/pins
	mv .venv/pins requirements-dev.txt

# pip replaces an entrant's pitspit only with another version. So a version that was released cannot change.
VERSION_TAG = v$(shell sed -n 's/^version = "\([^"]*\)".*/\1/p' pyproject.toml)
SHIPPED = referee sdk sample_bots proto docs README.md pyproject.toml

check-version:
	@! git show-ref --quiet --tags $(VERSION_TAG) || git diff --quiet $(VERSION_TAG) -- $(SHIPPED) || \
		{ echo "pitspit has changed since $(VERSION_TAG). Raise the version in pyproject.toml."; exit 1; }

release: check-version
	@test -z "$$(git status --porcelain)" || { echo "Commit your changes first."; exit 1; }
	git tag $(VERSION_TAG)

$(AXE): | $(BIN)/python
	npm install --silent --no-package-lock --prefix .venv/axe axe-core@4.14.1

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "pitspit needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml requirements-dev.txt | $(BIN)/python
	$(PIP) install --quiet $(INSTALL_FLAGS) --constraint requirements-dev.txt --editable .
	@touch $@

$(DEV_INSTALLED): pyproject.toml requirements-dev.txt | $(BIN)/python
	$(PIP) install --quiet $(INSTALL_FLAGS) --constraint requirements-dev.txt --editable ".[dev]"
	@touch $@ $(INSTALLED)
