# Sourced by the scripts that compile the kernels in other ways.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LDA_FAST_ISA=baseline  # the one module that is built here, whatever else is installed

# build NAME [VARIABLE=VALUE...]: compile the baseline module alone into $work/NAME.
build() {
    mkdir "$work/$1"
    git ls-files -z | xargs -0 cp --parents -t "$work/$1"
    (cd "$work/$1" && env ARCHFLAGS=baseline "${@:2}" python setup.py build_ext --inplace) \
        > "$work/log" 2>&1 || { cat "$work/log"; exit 1; }
}
