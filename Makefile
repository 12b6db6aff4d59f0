# Every target sets up what it needs, in .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench real-models

demo: .venv/.installed
	$(BIN)/abduce solve examples/names.json --plan search
	@echo
	$(BIN)/abduce solve examples/mirror.json --plan search
	@echo
	@mkdir -p runs
	@echo "Tuning on recorded replies of two small real models, with no key and no call:"
	$(BIN)/abduce tune examples/strings.jsonl --replay examples/strings.recording.jsonl \
		--attempts 1 --folds 3 --cost-per-task 0.00003 --out runs/demo.json

# Many tests wait for a server or a process, so three workers keep two cores busy.
test: .venv/.installed-dev
	$(BIN)/pytest -q -n 3

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks

real-models: .venv/.installed
	.ci/with-ollama "1.7B 360M" $(BIN)/python -m benchmarks.real_models $(OPTIONS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "abduce needs Python 3.11 to 3.14: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.installed
