PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)

.PHONY: paper install beyond smoke lint test test-peers bench check-installs check-slurm

paper: install
	$(SNAKEMAKE)

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "causym needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@

beyond: .venv/installed-dowhy
	$(SNAKEMAKE) --configfile config/beyond.yaml

smoke: install
	$(SNAKEMAKE) --configfile config/smoke.yaml

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

# The smoke run comes first, so that the tests find the numba code compiled.
test: lint smoke
	$(BIN)/pytest --numprocesses auto -m "not peer"

test-peers: .venv/installed-operon .venv/installed-dowhy
	$(SNAKEMAKE) --configfile config/reference.yaml --config build_envs=true strict=true retry=true
	CAUSYM_REQUIRE_PEERS=1 $(BIN)/pytest --numprocesses auto -m peer

bench: .venv/installed-operon .venv/installed-dowhy
	$(BIN)/python benchmarks/peers.py

check-installs:
	PYTHON=$(PYTHON) checks/installs.sh

check-slurm: .venv/installed-slurm
	checks/slurm.sh
