PYTHON ?= python3
VENV := .venv
# DVC runs each stage with whichever python comes first.
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: bench repro test lint install browser

repro: install
	$(VENV)/bin/dvc repro

test: browser
	$(VENV)/bin/pytest --numprocesses 2 --dist loadfile

bench: install
	@test -n "$(CORPUS)" || { echo "Name a file of pairs: make bench CORPUS=FILE"; exit 2; }
	$(VENV)/bin/python -m benchmarks "$(CORPUS)"

lint: install
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

# Chromium, for the page's tests. If none can be had, they fail and the others still run.
browser: install
	-$(VENV)/bin/python tests/server/browser.py

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("cueword needs Python 3.11, 3.12 or 3.13: make PYTHON=python3.11")'
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
