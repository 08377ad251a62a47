# Each target sets up .venv first. `make dataset DATA=path/to/n-mnist.zip` builds data/dataset.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: setup dataset test lint

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

dataset: setup
	@test -e "$${DATA:-data/recordings}" || { echo "No N-MNIST at $${DATA:-data/recordings}." \
		"Name its archive or folder: make dataset DATA=path/to/n-mnist.zip" >&2; exit 2; }
	@test -z "$$DATA" || test "$$DATA" -ef data/recordings || ln -sfn "$$(realpath -- "$$DATA")" data/recordings
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	.venv/bin/dvc repro

test: setup
	.venv/bin/python -m pytest

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
