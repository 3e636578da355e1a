# Needs only Python 3.11+ and make. Everything else goes into .venv, at the pinned versions.
PYTHON ?= python3
VERSIONS ?= lowest-direct
TOOL_FILES ?= .venv-tools/files
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: tables docs reference site test test-versions test-tools lint coverage bench \
	compare-release pins clean

tables: .venv/has-all
	$(BIN)/snakemake --cores 8

# Refreshes the README's sentence and every picture. Needs pdflatex, pdftoppm and ../shared.
docs: .venv/has-dev
	$(BIN)/snakemake --cores 8
	$(BIN)/python -m docs.img.make

# Writes the reference pages and the config's JSON Schema from the source.
reference: .venv/has-dev
	$(BIN)/python -m docs.reference.make

# Builds the manual into site/. A broken link or anchor fails the build.
site: .venv/has-dev
	$(BIN)/mkdocs build

test: .venv/has-dev
	$(BIN)/pytest -n auto --dist worksteal

# Unpinned: the lowest declared versions, or with VERSIONS=highest and PYTHON=... the newest.
test-versions: .venv/has-dev
	$(BIN)/uv venv --quiet --clear --seed --python $(PYTHON) .venv-versions
	$(BIN)/uv pip install --quiet --python .venv-versions --resolution $(VERSIONS) --editable '.[all]'
	$(BIN)/uv pip install --quiet --python .venv-versions --editable '.[test]'
	.venv-versions/bin/pytest -n auto --dist worksteal

# Needs trec_eval on the PATH. TOOL_FILES=tests/real_tools/files renews those that `test` reads.
test-tools: .venv/has-dev .venv-tools/has-tools
	.venv-tools/bin/python -m tests.real_tools.write $(TOOL_FILES)
	TOOL_FILES=$(TOOL_FILES) $(BIN)/pytest tests/real_tools

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow

coverage: .venv/has-dev
	$(BIN)/python -m benchmarks.coverage

bench: .venv/has-dev
	$(BIN)/python -m benchmarks.audit
	$(BIN)/python -m benchmarks.speed

# The first run installs the first release into .venv-release. Needs ../shared.
compare-release: .venv/has-dev
	$(BIN)/python -m benchmarks.release

pins: .venv/has-dev
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

clean:
	rm -rf results/.build .snakemake

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@

.venv-tools/has-tools: tests/real_tools/requirements.txt
	$(PYTHON) -m venv .venv-tools
	.venv-tools/bin/python -m pip install --quiet --requirement $<
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
