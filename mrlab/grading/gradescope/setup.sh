#!/usr/bin/env bash
# Gradescope runs this once, to build its image. It installs mrlab in ROOT/venv, where ROOT/source
# is the unpacked zip. The image's own Python may be too old, so uv finds or fetches another.
set -euo pipefail
cd "$(dirname "$0")"
root=$(dirname "$PWD")
if ! python3 -m pip --version >/dev/null 2>&1 || ! command -v bwrap >/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y bubblewrap python3-pip
fi
python3 -m pip install --quiet --upgrade --target "$root/uv" uv
uv=$root/uv/bin/uv
"$uv" venv --quiet --clear --python "$(cat python-version)" "$root/venv"
export UV_COMPILE_BYTECODE=${UV_COMPILE_BYTECODE:-1}  # now, and not for each submission
"$uv" pip install --python "$root/venv/bin/python" ./package -r requirements.txt
