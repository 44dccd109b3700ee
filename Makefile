PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PEER ?= .venv-dpmm
LOWEST ?= .venv-lowest
LOWEST_PYTHON ?= python3.12
DATASET ?= all
PROFILE ?= fast
SWEEP = $(BIN)/ppds sweep method=all scenario=all dataset=$(DATASET) profile=$(PROFILE) $(ARGS)

.PHONY: demo test test-quick test-lowest install-lowest test-slurm smoke gpu-check gpu-check-cpu lint install sweep reproduce rerun report results bench agreement scaling grounds large-images distillation docs

demo: $(READY)  ## The whole pipeline on a dataset that needs no download
	$(BIN)/ppds run method=dp_gmm dataset=digits eps=10

test: $(READY)
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

test-quick: $(READY)  ## The unit tests: mechanisms, readers, methods, scorers and metrics
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal tests/privacy tests/evaluation tests/kinds

test-lowest: install-lowest  ## The tests, with every dependency at the lowest version declared
	$(LOWEST)/bin/pytest -q --numprocesses 2 --dist worksteal $(ARGS)

# The floors are pinned one by one, so a floor that another package rules out fails the install.
install-lowest: $(LOWEST)/bin/uv
	$< pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps \
		--extra databases --extra dicom --extra dinov2 --extra files --extra genomes \
		--extra speech --extra text pyproject.toml > $(LOWEST)/floors.txt
	$< pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/floors.txt --editable '.[dev]'

$(LOWEST)/bin/uv:
	$(LOWEST_PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv

test-slurm: $(READY)  ## The sweep's Slurm tests, against a one-node cluster that this starts and stops
	scripts/with_slurm.sh $(BIN)/pytest -q tests/sweep/test_sweep_processes.py -k slurm

smoke: $(READY)  ## A sweep of every method, a run and a report, on the smoke profile
	set -e; home=$$(mktemp -d); trap 'rm -rf "$$home"' EXIT; store="$$home/store"; \
	$(BIN)/ppds sweep method=all,dpgen_control,noise,real dataset=digits profile=smoke \
		'classifiers=[cnn,lda]' protocol.max_settings=2 protocol.shortlist=1 --store "$$store"; \
	$(BIN)/ppds run method=dp_merf dataset=digits profile=smoke --store "$$store"; \
	$(BIN)/ppds report --store "$$store" --out "$$home/report"

gpu-check: $(READY)  ## Check CUDA against the CPU, and write results/gpu; ARGS="--minutes 5" stops early
	$(BIN)/python -m scripts.gpu $(ARGS)

gpu-check-cpu: $(READY)  ## The same checks with the CPU in the GPU's place, which keeps them working
	set -e; out=$$(mktemp -d); trap 'rm -rf "$$out"' EXIT; \
	OMP_NUM_THREADS=1 $(BIN)/python -m scripts.gpu --device cpu --out "$$out" $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

sweep: $(READY)  ## The SoK's whole protocol; choose with DATASET= and PROFILE=, and add ARGS=
	$(SWEEP)

sweep-mnist sweep-fashion_mnist: sweep-%:
	$(MAKE) sweep DATASET=$*

sweep-fast sweep-paper: sweep-%:
	$(MAKE) sweep PROFILE=$*

reproduce: $(READY)  ## Run the cells of results/store that are missing or stale; CELLS= picks some
	$(BIN)/python -m scripts.reproduction.reproduce $(foreach pattern,$(CELLS),'$(pattern)')
	$(MAKE) report

rerun: $(READY)  ## Run the committed CELLS= again from an empty store, and compare
	set -e; store=$$(mktemp -d); trap 'rm -rf "$$store"' EXIT; \
	PPDS_STORE="$$store" $(BIN)/python -m scripts.reproduction.rerun $(foreach pattern,$(CELLS),'$(pattern)')

report: $(READY)  ## Rebuild results/report and the docs' tables from the committed records
	@# Git ignores the page, report.tex and the figures, so after a pull old ones would be refused as edited.
	rm -rf $(addprefix results/report/,index.html sections pictures report.tex figures)
	$(BIN)/python -m scripts.reproduction.ship_winners
	$(BIN)/ppds report --store results/store --out results/report
	$(BIN)/python -m scripts.docs.sample_sheets
	$(MAKE) docs

results: $(READY)  ## Rerun the documented cells, from an empty store so that they are timed
	set -e; store=$$(mktemp -d); trap 'rm -rf "$$store"' EXIT; \
	PPDS_STORE="$$store" $(BIN)/python -m scripts.benchmarks.whole_runs
	$(MAKE) docs

.PHONY: bench-commands
bench: bench-commands
bench-commands: $(READY)  ## Time each command for each kind, and through Python; CELLS= picks some
	$(BIN)/python -m scripts.benchmarks.commands $(foreach pattern,$(CELLS),'$(pattern)')
	$(MAKE) docs

.PHONY: bench-rules
bench: bench-rules
bench-rules: $(READY)  ## Count the rows that break a table's rules, and measure what rules cost
	$(BIN)/python -m scripts.benchmarks.table_rules
	$(MAKE) docs

.PHONY: bench-budgets
bench: bench-budgets
bench-budgets: $(READY)  ## Score AIM on three tables as ε grows, with its readmission rate
	$(BIN)/python -m scripts.benchmarks.table_budgets
	$(MAKE) docs

.PHONY: bench-large
bench: bench-large
bench-large: $(READY)  ## Time AIM on long and wide tables; PARTS= picks of read, wide and long
	$(BIN)/python -m scripts.benchmarks.large_tables $(PARTS)
	$(MAKE) docs

.PHONY: bench-analyses
bench: bench-analyses
bench-analyses: $(READY)  ## Measure how often the intervals of declared analyses hold the truth
	$(BIN)/python -m scripts.benchmarks.analysis_intervals
	$(MAKE) docs

.PHONY: bench-cohorts
bench: bench-cohorts
bench-cohorts: $(READY)  ## Release two small cohorts with nothing declared but an analysis
	$(BIN)/python -m scripts.benchmarks.analyses_without_schema
	$(MAKE) docs

.PHONY: bench-programs
bench: bench-programs
bench-programs: $(READY) $(PEER)/.ready .venv-smartnoise/.ready  ## Audit dpmm and smartnoise-synth
	$(BIN)/python -m scripts.benchmarks.outside_programs
	$(MAKE) docs

.venv-smartnoise/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet smartnoise-synth==1.0.8
	touch $@

.PHONY: bench-faces
bench: bench-faces
bench-faces: $(READY)  ## Attack synthetic faces, and measure privacy gain, with and without privacy
	$(BIN)/python -m scripts.benchmarks.face_attacks
	$(MAKE) docs

.PHONY: bench-linked
bench: bench-linked
bench-linked: $(READY)  ## Measure what releases of linked tables keep, and cost
	$(BIN)/python -m scripts.benchmarks.linked_tables
	$(MAKE) docs

.PHONY: bench-genomes
bench: bench-genomes
bench-genomes: $(READY)  ## Release genomes from a VCF file, and time ever longer panels
	$(BIN)/python -m scripts.benchmarks.genomes
	$(MAKE) docs

.PHONY: bench-tables
bench: bench-tables
bench-tables: $(READY) $(PEER)/.ready  ## Time MST and AIM against dpmm, which needs NumPy 1
	$(BIN)/python -m scripts.benchmarks.against_dpmm $(PEER)/bin/python
	$(MAKE) docs

$(PEER)/.ready:
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/pip install --quiet dpmm==0.1.9
	touch $@

bench: SCRIPT = fast_paths
agreement: SCRIPT = classifier_agreement
scaling: SCRIPT = scaling
grounds: SCRIPT = image_backgrounds
large-images: SCRIPT = large_images
distillation: SCRIPT = distillation
bench agreement scaling grounds large-images distillation: $(READY)
	$(BIN)/python -m scripts.benchmarks.$(SCRIPT)
	$(MAKE) docs

.PHONY: screening
screening: $(READY)  ## Screen the sweeps of CELLS= on all their samples, to compare the order
	$(BIN)/python -m scripts.reproduction.screening_order $(foreach pattern,$(CELLS),'$(pattern)')
	$(MAKE) docs

.PHONY: authors-cost
authors-cost: $(READY)  ## Time a step of the three largest methods, at their authors' size
	$(BIN)/python -m scripts.benchmarks.authors_cost
	$(MAKE) docs

.PHONY: dp-cgan-steps
dp-cgan-steps: $(READY)  ## Score one fit of DP-CGAN along its steps, at its authors' settings
	$(BIN)/python -m scripts.reproduction.dp_cgan_steps
	$(MAKE) docs

.PHONY: own-data
own-data: $(READY)  ## Measure what learnt facts, people and secure noise cost
	$(BIN)/python -m scripts.benchmarks.own_data_costs
	$(MAKE) docs

docs: $(READY)  ## Rewrite the tables in the docs from results/
	$(BIN)/python -m scripts.docs.fill_tables

.PHONY: check-install
check-install: $(READY)  ## Run every kind from a wheel and from a git URL; ARGS=--reuse-libraries
	$(BIN)/python tests/check_install.py $(ARGS)

.PHONY: notebooks
notebooks: $(READY)  ## Run the manual's notebooks, and store their outputs
	$(BIN)/python -m scripts.site.notebooks

.PHONY: site
site: $(READY)  ## Build the manual in site/, and fail on a broken link or anchor
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/mkdocs build

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
