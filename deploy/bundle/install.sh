#!/bin/sh
# Installs the crawler from the wheels beside this script, with no network: ./install.sh [FOLDER]
set -eu

here=$(cd "$(dirname "$0")" && pwd)
folder=${1:-/opt/intranet-crawler}
version=$(cat "$here/python-version")
python=${PYTHON:-$(command -v "python$version" || echo python3)}

if ! "$python" -c "import sys; sys.exit(f'3.{sys.version_info.minor}' != '$version')"; then
    echo "These wheels are for Python $version. Install it, or name it: PYTHON=/path/to/python $0" >&2
    exit 1
fi
"$python" -m venv "$folder"
"$folder/bin/python" -m pip --disable-pip-version-check install --quiet --no-index --force-reinstall "$here"/wheels/*.whl
echo "Installed: $folder/bin/intranet-crawler"
