PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
LOWEST ?= .venv-lowest

# Two processes of one thread each. With more threads they would slow one another down.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
PYTEST := pytest -n 2 --dist loadfile

.PHONY: quickstart install test test-fast test-lowest lint bench results fingerprints lock

quickstart: $(INSTALLED)
	$(BIN)/coreflab run params/sample/quickstart.yaml
	@echo "Open the notebooks in JupyterLab:   $(BIN)/coreflab lab"
	@echo "Compare the runs in the MLflow UI:  $(BIN)/coreflab ui"

install: $(INSTALLED)

# pip shows its progress in a terminal, and keeps quiet in a log.
$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "coreflab needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install $$(test -t 1 || echo --quiet) --constraint requirements.lock --editable '.[dev]'
	touch $@

test: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/$(PYTEST)

# The layers that need no trained model, less their tests that are marked slow.
test-fast: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/$(PYTEST) -m 'not slow' tests/corpus tests/clustering tests/evaluation tests/parameters

test-lowest: $(LOWEST)/installed
	$(ONE_THREAD) $(LOWEST)/bin/$(PYTEST)

# Each dependency at its lower bound in pyproject.toml. torch alone keeps its locked version,
# because another one is a download of several GB.
$(LOWEST)/installed: pyproject.toml | $(INSTALLED)
	$(BIN)/uv venv --clear --seed --python 3.11 $(LOWEST)
	grep '^torch==' requirements.lock | $(BIN)/uv pip compile --quiet --python $(LOWEST) \
		--resolution lowest-direct --constraints - --extra dask pyproject.toml -o $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --python $(LOWEST) --constraints $(LOWEST)/lowest.txt --editable '.[dev]'
	touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/nbstripout --verify notebooks/*.ipynb

# On an idle machine. docs/performance.md has the current figures.
# With AGAINST=CHECKOUT, the report's and the resolver's times are also given as ratios to that checkout's.
bench: $(INSTALLED)
	for name in autoencoder scoring reading resolver stories growth study store report joint; do \
		$(BIN)/python benchmarks/$$name.py $$(case $$name in report|resolver) echo $(AGAINST);; esac) || exit; done

# From a new store, so that the pages rest on mlruns/reference.jsonl and nothing else.
results: $(INSTALLED)
	rm -rf docs/results docs/notebooks
	home=$$(mktemp -d) && MLFLOW_TRACKING_URI= COREFLAB_HOME=$$home $(BIN)/coreflab report --pages-only -o docs/results \
		&& rm -r $$home
	$(BIN)/python docs/execute_notebooks.py docs/notebooks

# After a change to the code of a numbered notebook; docs/architecture.md says when.
fingerprints: $(INSTALLED)
	$(BIN)/python tests/notebooks/seal.py

lock:
	$(BIN)/python tools/lock.py
