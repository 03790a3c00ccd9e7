# Each target needs only python3 (3.11 or later) and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint proto bench accuracy

demo: .venv/.installed-test
	@$(BIN)/doorward models fetch || echo "Going on with the classic profile, which needs no download."
	@$(BIN)/doorward demo

test: .venv/.installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python proto/generate.py --check

proto: .venv/.installed-dev
	$(BIN)/python proto/generate.py

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks

accuracy: .venv/.installed-dev
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.video_accuracy

.venv/.installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
