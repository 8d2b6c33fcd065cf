import os
import subprocess
from pathlib import Path

import pytest

LECTURE = (
    "the apple\nis an apple\nnot an orange\nbecause the\n"
    "orange\nunlike the apple\nis orange\nnot green\n"
)
SCRIPTS = {
    "map.py": r"""
for line in sys.stdin:
    for word in line.split():
        print(f"{word}\t1")
""",
    "reduce.py": r"""
from itertools import groupby
for word, pairs in groupby((line.split("\t") for line in sys.stdin), lambda pair: pair[0]):
    print(f"{word}\t{sum(int(n) for _, n in pairs)}")
""",
    "cat.py": "sys.stdout.buffer.write(sys.stdin.buffer.read())",
}
WORD_COUNT = {"mapper": "map.py", "reducer": "reduce.py"}
COUNTS = {word: str(LECTURE.split().count(word)) for word in LECTURE.split()}
LIB = "org.apache.hadoop.mapred.lib."


def posix(reason):
    return pytest.mark.skipif(os.name == "nt", reason=reason)


def script(name, code):
    """Saves a program with no run bit. It is in Python, so that it runs on Windows too."""
    Path(name).write_bytes(f"#!/usr/bin/env python3\nimport os, sys, time\n{code}\n".encode())
    return name


def shell(pipeline, stdin=b""):
    env = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(["sh", "-c", pipeline], input=stdin, env=env)


def folder(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir()}
