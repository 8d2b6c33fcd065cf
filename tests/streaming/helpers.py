import os
import subprocess
from pathlib import Path

LECTURE = (
    "the apple\nis an apple\nnot an orange\nbecause the\n"
    "orange\nunlike the apple\nis orange\nnot green\n"
)
MAPPER = """#!/bin/sh
awk '{ for (i = 1; i <= NF; i++) print $i "\\t1" }'
"""
REDUCER = """#!/bin/sh
awk -F '\\t' 'NR > 1 && $1 != key { print key "\\t" n; n = 0 }
    { key = $1; n += $2 } END { print key "\\t" n }'
"""
WORD_COUNT = {"mapper": "map.sh", "reducer": "reduce.sh"}
COUNTS = {word: str(LECTURE.split().count(word)) for word in LECTURE.split()}
LIB = "org.apache.hadoop.mapred.lib."


def shell(pipeline, stdin=b""):
    env = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(["sh", "-c", pipeline], input=stdin, env=env)


def folder(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir()}
