VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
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

$(VENV)/installed: .python-version pyproject.toml constraints.txt
	@$(PYTHON) --version | grep -qF ' $(VERSION).' || { echo "cueword needs Python $(VERSION). Install it, or name it: make PYTHON=PATH"; exit 2; }
	test -x $(VENV)/bin/python$(VERSION) -a -x $(VENV)/bin/pip || $(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
