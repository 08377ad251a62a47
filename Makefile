# Each target sets up .venv first.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: setup dataset weights test lint

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

dataset: setup
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	.venv/bin/dvc repro
	@echo
	@echo "The dataset is in $$PWD/data/dataset"
	@echo "To get evsynth on the path: source .venv/bin/activate"
	@echo "To look at the clips:       evsynth browse data/dataset, or open data/dataset/index.html"

# Trains evsynth/weights from nothing. It wants a GPU.
weights: setup
	test -e .evsynth/weights/params.yaml || .venv/bin/evsynth init .evsynth/weights --recipe large
	cd .evsynth/weights && dvc repro train-diffusion train-classifier
	.venv/bin/python tools/ship_weights.py .evsynth/weights

test: setup
	.venv/bin/python -m pytest

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
