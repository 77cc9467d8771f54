PYTHON ?= python3
BIN := .venv/bin
export USER_PATH := $(PATH)
export PATH := $(CURDIR)/$(BIN):$(PATH)

# `make test WORKERS=0` runs one test at a time.
WORKERS ?= auto

.PHONY: lab test test-quick test-release test-release-sample book test-browser test-install lint notebooks messages FORCE

lab: .venv/.course
	$(BIN)/minitx lab $(if $(EDITION),--lang $(EDITION)) -- $(OPTIONS)

# Also records the chapters' outputs for `make book`.
test: .venv/.dev
	$(BIN)/pytest -n $(WORKERS) --durations=20

# Whatever this lists as slowest wants the marker `slow`.
test-quick: .venv/.dev
	$(BIN)/pytest -n $(WORKERS) --durations=5 --durations-min=3 \
		-m "not (slow or browser or install or release)" tests

test-release: .venv/.dev book
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m release tests/release

test-release-sample: .venv/.dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m "release and sample" tests/release

# Executes only the chapters that have no fresh recording.
book: .venv/.dev node_modules/.package-lock.json
	$(BIN)/jb build . --config book/_config.yml --toc book/_toc.yml --path-output book \
		--all -W --keep-going

# Drives the site that `make book` last built.
test-browser: .venv/.dev node_modules/.package-lock.json | book/_build/html/index.html
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m browser tests/browser tests/in_browser

# Installs a wheel and the last commit, with the newest libraries that pyproject.toml allows.
test-install: .venv/.dev
	$(BIN)/pytest -m install tests/install

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx biome check .

# Links terms, writes each .ipynb from its .md, formats the cells, and carries the formatting back.
SOURCES := $(filter-out %/glossary.md %/names.md,$(wildcard chapters/*.md))
notebooks: .venv/.dev
	$(BIN)/python -m diagrams
	$(BIN)/python book/_extensions/link_terms.py
	$(BIN)/ruff format $(SOURCES)
	$(BIN)/jupytext --quiet --to ipynb --update $(SOURCES)
	$(BIN)/ruff format chapters/*.ipynb
	$(BIN)/jupytext --quiet --to md:myst chapters/*.ipynb

messages: .venv/.dev
	$(BIN)/python -m scripts.translations
	$(BIN)/python -m diagrams

book/_build/html/index.html:
	$(MAKE) book

# Checks the system and the Python every time. If it makes .venv again, all is installed again.
.venv/pyvenv.cfg: FORCE
	@PATH="$$USER_PATH" $(PYTHON) -c "import venv" 2>/dev/null || { \
		echo "$(PYTHON) is missing, or is not Python 3. docs/installing.md says how to get one." >&2; exit 1; }
	@PATH="$$USER_PATH" $(PYTHON) scripts/make_venv.py $(if $(filter file,$(origin PYTHON)),,--named)

.venv/.course: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/python -m pip install -c constraints.txt -e '.[deploy]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/python -m pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/.course

node_modules/.package-lock.json: package-lock.json
	npm ci
