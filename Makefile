PYTHON ?= python3
DATASETS ?= ../shared/datasets
EVERYDAY ?= ../shared/everyday
BIN := .venv/bin
export DATASETS

.PHONY: demo serve test lint soak bench checklists papers speed up down lock

demo: .venv/installed  ## Train on the example through the service, and print rules and predictions
	$(BIN)/evorules demo

serve: .venv/installed  ## The API and the pages, with SQLite and a worker
	$(BIN)/evorules serve

# The tests start hundreds of interpreters, and each would otherwise compile the source and the kernels for itself.
test: export PYTHONDONTWRITEBYTECODE :=
test: .venv/installed-test  ## Tests that need PostgreSQL, Redis, Chromium or Java skip where those are absent
	$(BIN)/python -m evorules_worker.warming
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: .venv/installed-test  ## The long fault test; needs PostgreSQL's and Redis's programs
	$(BIN)/python -m tests.faults.soak

up:  ## PostgreSQL, Redis, the service and two workers under Docker Compose
	$(PYTHON) -B deploy/up.py

down:
	docker compose down

bench: .venv/installed-bench checklists  ## Accuracy, size and fit time beside the peers, on DATASETS and EVERYDAY
	$(BIN)/python -m benchmarks.accuracy $(DATASETS) $(wildcard $(EVERYDAY)) $(addprefix --small=,$(wildcard $(EVERYDAY))) $(ARGS)

checklists: .venv/installed-bench  ## Checklists beside FasterRisk, whose own pins would bring an old NumPy
	$(BIN)/pip install --quiet --no-deps fasterrisk==0.1.10
	$(BIN)/python -m benchmarks.checklists $(DATASETS) $(wildcard $(EVERYDAY))

speed: .venv/installed-bench  ## Fit time beside LightGBM's, and how time and memory grow with the rows
	$(BIN)/python -m benchmarks.fitting $(DATASETS)

papers: .venv/installed-bench  ## Both papers' experiments
	$(BIN)/python -m benchmarks.papers $(DATASETS)

lock: .venv/installed-lint  ## Pin the newest versions that fit together
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evorules needs Python 3.11 or later: set PYTHON to one.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@ .venv/installed
