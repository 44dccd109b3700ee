PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
METHODS := $(sort $(basename $(notdir $(wildcard configs/method/*.yaml))))

.PHONY: demo test smoke lint install results bench agreement scaling docs

demo: $(READY)  ## The whole pipeline on a dataset that needs no download
	$(BIN)/ppds run method=dp_gmm dataset=digits eps=10

test: $(READY)
	$(BIN)/pytest -q

smoke: $(READY)  ## Every method on the smoke profile, in a store of its own
	set -e; store=$$(mktemp -d); trap 'rm -rf "$$store"' EXIT; \
	for method in $(METHODS); do \
		$(BIN)/ppds run method=$$method dataset=digits profile=smoke --store "$$store"; \
	done

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

results: $(READY)  ## Rerun the documented cells, from an empty store so that they are timed
	set -e; store=$$(mktemp -d); trap 'rm -rf "$$store"' EXIT; \
	export PPDS_STORE="$$store"; $(BIN)/python -m scripts.measure; $(BIN)/python -m scripts.pictures
	$(MAKE) docs

bench agreement scaling: $(READY)
	$(BIN)/python -m scripts.$@
	$(MAKE) docs

docs: $(READY)  ## Rewrite the tables in the docs from results/
	$(BIN)/python -m scripts.docs

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
