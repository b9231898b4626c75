# Everything is installed into .venv on first use.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find rust -name '*.rs') Cargo.toml Cargo.lock pyproject.toml
BENCHMARKS := paper solvers tabular regression survival ordinal trust points intervals band_intervals speed scale cluster files ranking selection

.PHONY: demo test test-engines test-install lint docs bench reproduce install

install: .venv/built

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "maturin>=1.13,<2"
	touch $@

# Without build isolation Cargo keeps its cache from one build to the next.
.venv/built: .venv/tools $(SOURCES)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pip install --quiet --no-build-isolation --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/prl-rs demo

test: install
	cargo test --locked --tests
	$(BIN)/pytest -q --numprocesses auto --dist worksteal

# The exports on MySQL and Spark. It needs micromamba, for the server, and Java.
target/mysql/bin/mysqld:
	micromamba create --quiet --yes --prefix "$(CURDIR)/target/mysql" --channel conda-forge mysql-server

test-engines: install target/mysql/bin/mysqld
	$(BIN)/pip install --quiet pymysql pyspark
	PATH="$(CURDIR)/target/mysql/bin:$$PATH" PRL_RS_SPARK=1 tests/support/mysql.sh \
		$(BIN)/pytest -q tests/export -k "mysql or spark"

test-install: install
	tests/support/install.sh

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml prl_rs._core
	cargo fmt --check
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" cargo clippy --locked --all-targets --features python -- -D warnings

docs: install
	$(BIN)/mkdocs build --strict

# The authors' package pins dependencies that no longer install, so it comes without them.
.venv/peers: .venv/built
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pip install --quiet --no-build-isolation --editable ".[bench]"
	$(BIN)/pip install --quiet --no-deps prl==0.94b0
	touch $@

bench: .venv/peers
	cargo bench
	for part in $(BENCHMARKS); do $(BIN)/python benches/$$part.py || exit 1; done

reproduce: install
	$(BIN)/python benches/reproduce.py
