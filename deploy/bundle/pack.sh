#!/bin/sh
# Packs the project, its pinned dependencies and install.sh into one archive under dist/: pack.sh [PYTHON [EXTRAS]]
# Run from the checkout's root, with a Python of the version and platform that the archive is for.
set -eu

python=${1:-python3}
extras=${2:+[$2]}
name=$("$python" -c 'import platform, sys, intranet_crawler
print(f"intranet-crawler-{intranet_crawler.__version__}-py3.{sys.version_info.minor}-{sys.platform}-{platform.machine()}")')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/source" "$scratch/$name/examples" dist

# Built from a copy, so that nothing is left in the checkout.
cp -R intranet_crawler pyproject.toml README.md "$scratch/source"
grep -h == requirements-dev.txt requirements-kerberos.txt requirements-meaning.txt >"$scratch/pins"  # of the extras
# redis needs this before Python 3.11.3, as on Debian 12, and pip leaves it out when packing with a later 3.11.
backport='async-timeout==5.0.1; python_version == "3.11"'
"$python" -m pip --disable-pip-version-check wheel --quiet --wheel-dir "$scratch/$name/wheels" \
    -r requirements.txt -c "$scratch/pins" "$backport" "$scratch/source$extras"
cp -R deploy/bundle/install.sh README.md CHANGELOG.md CONTRIBUTING.md docs "$scratch/$name"
find deploy -maxdepth 1 -type f -exec cp {} "$scratch/$name/examples" \;
"$python" -c 'import sys; print(f"3.{sys.version_info.minor}")' >"$scratch/$name/python-version"

# Renamed once it is whole, so that nobody copies half of it.
tar -czf "dist/$name.part" -C "$scratch" "$name"
mv "dist/$name.part" "dist/$name.tar.gz"
echo "dist/$name.tar.gz"
