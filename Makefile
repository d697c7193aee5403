PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench stack lock

install: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lectrack needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# Read by the shell rather than by make, so that any file name stays a file name.
override VIDEO := $(value VIDEO)
export VIDEO

demo: install
	$(BIN)/lectrack demo $${VIDEO:+-- "$$VIDEO"}

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.speed $(ARGS)

stack: install
	$(BIN)/python -m infra.stack

lock:
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --all-extras \
		--group headless --no-emit-package opencv-python --no-emit-package openvino-telemetry \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock
