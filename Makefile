PYTHON ?= python3
VENV ?= .venv
# More for pip to install before `make test`. EXTRA='-e .[reference]' adds the tests
# that compare our networks with PyTorch's.
EXTRA ?=

BIN = $(VENV)/bin

.PHONY: demo test docs workspace

demo: $(VENV)/demo.installed
	$(BIN)/structrack demo

test: $(VENV)/test.installed
	$(if $(EXTRA),$(BIN)/pip install --quiet $(EXTRA))
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Fails on a link to a file or heading that is missing. Links to other hosts are not followed.
docs: $(VENV)/docs.installed
	rm -rf build/pages
	mkdir -p build/pages
	cp -R *.md LICENSE CITATION.cff docs examples build/pages
	$(BIN)/mkdocs build

# Writes the generated files of vot_workspace/ again, after a change to the presets or stacks.
workspace: $(BIN)/structrack
	rm -rf vot_workspace/config.yaml vot_workspace/trackers.ini vot_workspace/stacks
	$(BIN)/structrack workspace vot_workspace --stack supervised

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(BIN)/structrack:
	$(MAKE) $(VENV)/demo.installed

$(VENV)/demo.installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[vot]'
	touch $@

$(VENV)/docs.installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[docs]'
	touch $@

# The newer toolkit cannot share an environment with 0.7.4, so its tests put it first on the path.
$(VENV)/test.installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[vot,dask,dev]'
	$(BIN)/pip install --quiet --upgrade --no-deps --target $(VENV)/toolkit-0.9.0 vot-toolkit==0.9.0
	touch $@
