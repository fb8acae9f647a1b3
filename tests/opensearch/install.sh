#!/bin/sh
# Installs the OpenSearch that these tests start, from conda-forge. OPENSEARCH_PREFIX says where.
set -eu

prefix=${OPENSEARCH_PREFIX:-$(cd "$(dirname "$0")/../.." && pwd)/.venv/opensearch}
[ -x "$prefix/libexec/opensearch/bin/opensearch" ] && exit 0

if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, or set OPENSEARCH_PREFIX to a conda environment that has opensearch." >&2
    exit 1
fi
micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge opensearch
