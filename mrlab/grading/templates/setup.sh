#!/usr/bin/env bash
# Gradescope runs this once, to build its image. Its own Python may be too old for mrlab.
set -euo pipefail
apt-get update
apt-get install -y python3-pip
python3 -m pip install --target /autograder/uv uv
uv=/autograder/uv/bin/uv
$uv venv --python 3.12 /autograder/venv
$uv pip install --python /autograder/venv/bin/python --compile-bytecode \
    -r /autograder/source/requirements.txt
