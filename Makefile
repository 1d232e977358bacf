# Needs Python 3.11 or later, make, and a C++ compiler. All else comes from requirements.lock.
PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
READY := .venv/.ready
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: report test test-all lint setup docs site lock clean

# With the PATH that later commands are run with, since a build depends on it.
report: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" snakemake --cores $(CORES) report

test: lint site
	$(PYTEST) -m 'not slow'

# The rest.
test-all: $(READY)
	$(PYTEST) -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules

setup: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "opgate needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "$$(grep -o '^uv==[^ ]*' requirements.lock)"
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --link-mode copy \
		--require-hashes -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@

docs: $(READY)
	$(BIN)/python docs/tools/generate.py

# It fails if a generated page is stale, or a link is broken.
site: $(READY)
	$(BIN)/python docs/tools/generate.py --check
	$(BIN)/mkdocs build

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header \
		--no-annotate --extra dev pyproject.toml --output-file requirements.lock

clean:
	rm -rf results site .snakemake
