# Each target first installs what it needs into .venv.
PYTHON ?= python3
# The build of torch: auto goes by the graphics driver. Others are cpu, cu128 and so on.
TORCH ?= auto
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALL = .venv/bin/python -m pip install --constraint constraints.txt

.PHONY: install setup dataset weights test test-slow lint bench

# evsynth alone.
install: .venv/installed

# With Dask, and the tools that test it.
setup: .venv/ready

.venv/installed: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
	.venv/bin/uv pip install --python .venv --no-deps --torch-backend $(TORCH) --constraint constraints.txt torch \
		|| echo "That build of torch cannot be had, so pip picks one."
	$(INSTALL) --editable .
	touch $@

.venv/ready: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@

dataset: install
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	.venv/bin/dvc repro
	@echo
	@echo "The dataset is in $$PWD/data/dataset"
	@echo "To get evsynth on the path: source .venv/bin/activate"
	@echo "To look at the clips:       evsynth browse data/dataset, or open data/dataset/index.html"

# Trains evsynth/weights from nothing. It wants a GPU.
weights: install
	test -e .evsynth/weights/params.yaml || .venv/bin/evsynth init .evsynth/weights --recipe large
	cd .evsynth/weights && dvc repro train-diffusion train-classifier
	.venv/bin/python tools/ship_weights.py .evsynth/weights

test: setup
	.venv/bin/python -m pytest --numprocesses=2 -m "not slow"

# Whole builds in real processes: killed and resumed, through Prefect, on Dask and on real recordings.
test-slow: setup
	.venv/bin/python -m pytest --numprocesses=2 -m slow

# Commands, stages and Python calls; then scale. With EVSYNTH_SAMPLES, also the readers and the filters.
bench: setup
	.venv/bin/python benchmarks/speed.py
	.venv/bin/python benchmarks/scale.py
ifdef EVSYNTH_SAMPLES
	$(INSTALL) --quiet --editable '.[bench]'
	.venv/bin/python benchmarks/readers.py
	.venv/bin/python benchmarks/cleaning_speed.py
endif

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
