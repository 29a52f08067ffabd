PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt

.PHONY: run install test lint broker model teachers bench quality papers loadtest chaos dashboards lock

run: .venv/.run
	@exec $(BIN)/moodwire serve --demo

install: .venv/.dev

test: .venv/.dev
	$(BIN)/pytest -ra --numprocesses 2 --dist loadfile

lint: .venv/.train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker:
	@exec $(PYTHON) deploy/broker/broker.py

model: .venv/.train
	$(BIN)/python -m recipes.models $(DATA) $(if $(TAUGHT),--taught $(TAUGHT)) $(if $(ONLY),--only $(ONLY))

teachers: .venv/.train
	$(BIN)/python -m recipes.teachers $(DATA) $(if $(ONLY),--only $(ONLY))

bench: .venv/.bench .venv/.train
	$(BIN)/python -m loadtest.bench --data $(DATA) $(ONLY)

quality: .venv/.bench
	$(BIN)/python -m experiments.quality --data $(DATA) $(ONLY)

papers: .venv/.bench .venv/.train
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m experiments.papers --data $(DATA) $(ONLY)

loadtest: .venv/.bench
	$(BIN)/python -m loadtest.curves $(if $(POSTS),--posts $(POSTS))

chaos: .venv/.dev
	CHAOS_POSTS=500000 CHAOS_LABELS=2000 CHAOS_DATA=$(DATA) $(BIN)/pytest -s tests/services/test_chaos.py

dashboards: .venv/.dev
	$(BIN)/python deploy/grafana/build_dashboards.py

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev --group bench \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "moodwire needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

# Bytecode is written now: where Python may not cache it, every start would take twice as long.
.venv/.run: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable .
	$(BIN)/python -m compileall -q shared services
	$(BIN)/python -c 'import moodwire; moodwire.load()'
	@touch $@

.venv/.dev: .venv/.run
	$(INSTALL) --compile-bytecode --group dev
	@touch $@

.venv/.train: .venv/.dev
	$(INSTALL) --editable '.[train]'
	@touch $@

.venv/.bench: .venv/.dev
	$(INSTALL) --compile-bytecode --group bench
	@touch $@
