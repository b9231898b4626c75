#!/usr/bin/env bash
# Installs each form of the package into an empty environment outside the checkout, and runs it.
# The forms are wheel, oldest, sdist and git; by default all but git, which sees only commits.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"
# Builds from the sdist reuse the compiled dependencies.
export CARGO_TARGET_DIR="$root/target"
.venv/bin/maturin build --quiet --release --locked --out "$scratch"
.venv/bin/maturin sdist --out "$scratch"
cd "$scratch"

for form in ${*:-wheel oldest sdist}; do
    echo "== $form"
    "$root/.venv/bin/python" -m venv "$form"
    install=("$form/bin/pip" install --quiet --disable-pip-version-check --no-compile)
    case $form in
        wheel) "${install[@]}" ./*abi3*.whl ;;
        oldest) "${install[@]}" ./*.whl 'msgspec==0.19.*' 'narwhals==2.0.*' 'numpy==1.26.*' \
            'scikit-learn==1.6.*' 'scipy==1.11.*' 'tqdm==4.60.*' ;;
        sdist) "${install[@]}" ./*.tar.gz ;;
        git) "${install[@]}" "git+file://$root" ;;
    esac
    "$form/bin/prl-rs" demo >demo.txt 2>progress.txt || { cat progress.txt; exit 1; }
    grep "Test accuracy 100.0%" demo.txt
    "$form/bin/prl-rs" show "$root/tests/fixtures/format_v1/smooth.json" --sql sqlite 2>refusal.txt || true
    grep 'pip install' refusal.txt
    if [ "$form" = oldest ]; then
        "${install[@]}" 'numpy==1.26.*' 'pandas==2.2.*' 'matplotlib==3.8.*' polars pyarrow==15.* \
            duckdb 'psycopg[binary]' 'sqlglot==30.41.*' pytest
        "$form/bin/pytest" -q --disable-warnings -p no:cacheprovider \
            "$root"/tests/{tasks/test_classes,data/test_raw_tables,selector/test_selector}.py \
            "$root"/tests/io/test_{saving,format_1_pickles,stored_objects}.py \
            "$root"/tests/estimators/test_{properties,scikit_learn}.py
    fi
done
