# Every target sets up what it needs in $(VENV), at the versions in constraints.txt.
# The first that runs. A version manager has commands for Pythons that it lacks.
PYTHON ?= $(shell for name in python$$(cat .python-version) python3.15 python3; \
	do $$name -V >/dev/null 2>&1 && break; done; echo $$name)
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
QUICK := tests/data tests/model $(patsubst %,tests/%.py, \
	svm/test_io svm/test_matrix svm/test_misleading svm/test_shortcuts svm/test_threads \
	cli/test_check play/test_fitting runner/test_config studies/test_curve \
	report/test_golden report/test_lessons report/test_published report/test_terminal \
	textbook/test_checks textbook/test_primal_methods)

.PHONY: all test test-quick check lint bench setup test-wheel clean

all: setup  ## Run every experiment, and write results/report.html
	$(BIN)/svmlab run --all --force
	$(BIN)/svmlab report

test: setup  ## The test suite; tests on real data skip unless SVMLAB_DATA has it
	$(BIN)/python -m pytest --quiet --numprocesses 2

test-quick: setup  ## The fastest tests of every part, for the edit loop, once the solver is compiled
	$(BIN)/python -m pytest --quiet --numprocesses 2 -m "not slow" $(QUICK)

check: setup  ## Recompute everything, and compare with the published values and golden files
	$(BIN)/svmlab check

lint: setup  ## Style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench  ## Speed and memory beside the peers; choose with ONLY="solver shapes"
	$(BIN)/python -m benchmarks $(ONLY)

test-wheel: setup  ## Build the sdist and its wheel, install that afresh, and use it
	$(BIN)/python .ci/try_install.py

clean:  ## Remove the environment; results stay
	rm -rf .venv

setup: $(VENV)/.ready

$(VENV)/.ready: pyproject.toml constraints.txt .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "svmlab needs Python 3.14 or later. Name one: make PYTHON=/path/to/python3.15")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable '.[dev]'
	$(BIN)/python -m compileall -q svmlab
	@touch $@

$(VENV)/.bench: $(VENV)/.ready
	$(INSTALL) --editable '.[bench]'
	@touch $@
