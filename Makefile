PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The panel and the walker are built while pip installs, so changing these installs again.
INSTALL_INPUTS := pyproject.toml hatch_build.py jupyter_gpuws/disk/_native.c docs/openapi.yaml \
	$(wildcard jupyter-config/* labextension/*.json) \
	$(shell find labextension/schema labextension/src labextension/style -type f ! -name schema.ts)

HUB_PROXY := tests/hub/node_modules/.package-lock.json

ifeq ($(shell id -u),0)
ROOT_FLAG := --allow-root
endif

OLDEST := .venv-oldest
OLDEST_PYTHON ?= python3.10
PYTEST := -m pytest -n auto --maxprocesses 4 --dist loadfile

.PHONY: lab test test-oldest lint benchmarks install

lab: install  ## Start JupyterLab with the panel; ARGS go to `jupyter lab`
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab $(ROOT_FLAG) $(ARGS)

test: install $(HUB_PROXY)  ## Run the tests; ARGS go to pytest
	$(BIN)/python $(PYTEST) $(ARGS)

test-oldest: install $(HUB_PROXY)  ## The same with the oldest Python and Jupyter that we support
	$(OLDEST_PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet --constraint .ci/oldest.txt --editable ".[test]"
	$(OLDEST)/bin/python $(PYTEST) -m "not installs" $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd labextension && npm run lint

benchmarks: install
	$(BIN)/python -m benchmarks $(ARGS)

install: $(VENV)/installed

$(VENV)/installed: $(INSTALL_INPUTS) | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	touch $@

$(HUB_PROXY): tests/hub/package-lock.json
	cd tests/hub && npm ci --ignore-scripts

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
