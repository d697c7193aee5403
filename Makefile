# ONNX Runtime and decord, which two extras need, have no builds for a newer Python than this.
VERSION := $(shell cat .python-version)
PYTHON ?= $(or $(shell command -v python$(VERSION)),python3)
BIN := .venv/bin

# Some of gpu, train, yolo, decord and vot. With an NVIDIA driver, gpu is added by itself.
EXTRAS ?= $(if $(shell command -v nvidia-smi),gpu)
PIP := $(BIN)/python -m pip install --quiet

.PHONY: install demo test lint bench stack graphs lock

install: .venv/installed $(addprefix .venv/installed-,$(EXTRAS))

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("lectrack needs Python 3.14 or newer: try make PYTHON=/path/to/python")'
	$(PYTHON) -m venv .venv
	$(PIP) --no-deps --requirement requirements.lock
	$(PIP) --no-deps --editable .
	touch $@

.venv/installed-%: .venv/installed requirements-extras.lock
	$(PIP) --constraint requirements-extras.lock --editable '.[$*]'
	touch $@

# Read by the shell rather than by make, so that any file name stays a file name.
override VIDEO := $(value VIDEO)
export VIDEO

demo: install
	$(BIN)/lectrack demo $${VIDEO:+-- "$$VIDEO"}

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

stack: install
	$(BIN)/python -m infra.stack

graphs: .venv/installed-dev
	$(BIN)/python -m lectrack.models

LOCK := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version $(VERSION) \
	--no-emit-package openvino-telemetry --no-annotate --custom-compile-command 'make lock'

lock:
	$(LOCK) --all-extras --output-file requirements-extras.lock
	$(LOCK) --constraint requirements-extras.lock --output-file requirements.lock
