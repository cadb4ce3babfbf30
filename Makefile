PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
export NO_GCE_CHECK = true

.PHONY: demo test lint

demo: $(VENV)/.product
	@$(BIN)/privatepath demo

test: $(VENV)/.tools
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e .
	touch $@

$(VENV)/.tools: $(VENV)/.product
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e '.[test,lint]'
	touch $@
