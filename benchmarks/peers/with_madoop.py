"""madoop runs Hadoop Streaming scripts. It has no combiner, so that job combines in its mapper."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

HEAD = f"#!{sys.executable}\nimport collections, itertools, json, sys\nwrite = sys.stdout.write\n"
GROUPS = """
pairs = (line.rstrip("\\n").partition("\\t") for line in sys.stdin)
for key, group in itertools.groupby(pairs, lambda pair: pair[0]):
"""
WORDS = """
for line in sys.stdin:
    for word in line.lower().split():
        write(f"{word}\\t1\\n")
"""
COUNTED_WORDS = """
counts = collections.Counter(word for line in sys.stdin for word in line.lower().split())
for word, count in counts.items():
    write(f"{word}\\t{count}\\n")
"""
TOTAL = """
    write(f"{key}\\t{sum(int(pair[2]) for pair in group)}\\n")
"""
PHRASES = """
for line in sys.stdin:
    document, text = line.split("\\t", 1)
    for phrase in set(map(" ".join, itertools.pairwise(text.lower().split()))):
        write(f"{phrase}\\t{document}\\n")
"""
POSTINGS = """
    write(f"{key}\\t{sorted(int(pair[2]) for pair in group)}\\n")
"""
BY_CUSTOMER = """
for line in sys.stdin:
    row = line.split(",")
    write(f"{row[1 if row[0] == 'customer' else 2]}\\t{line}")
"""
MATCH = """
    rows = [pair[2].split(",") for pair in group]
    [city] = [row[2] for row in rows if row[0] == "customer"]
    for row in rows:
        if row[0] == "order":
            write(f"{row[1]}\\t{json.dumps([city, row[3]])}\\n")
"""
ORDERS = """
for line in sys.stdin:
    row = line.split(",")
    if row[0] == "order":
        write(f"{row[2]}\\t{json.dumps({'order': row[1], 'amount': int(row[3])})}\\n")
"""
SPENDING = """
    amounts = [json.loads(pair[2])["amount"] for pair in group]
    write(f"{key}\\t{json.dumps({'orders': len(amounts), 'total': sum(amounts)})}\\n")
"""
JOBS = {
    "count": (WORDS, TOTAL),
    "combined": (COUNTED_WORDS, TOTAL),
    "index": (PHRASES, POSTINGS),
    "join": (BY_CUSTOMER, MATCH),
    "dicts": (ORDERS, SPENDING),
}


def run(mapper, reducer, parent, path):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        for name, source in {"map.py": mapper, "reduce.py": GROUPS + reducer}.items():
            Path(folder, name).write_text(HEAD + source)
            Path(folder, name).chmod(0o755)
        flags = ["-output", "out", "-mapper", "./map.py", "-reducer", "./reduce.py"]
        command = [Path(sys.executable).with_name("madoop"), "-input", path, *flags]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        parts = (part.read_text(encoding="utf-8") for part in Path(folder, "out").glob("part-*"))
        pairs = (line.split("\t") for part in parts for line in part.splitlines())
        return {key: json.loads(value) for key, value in pairs}


@contextmanager
def started(folder):
    yield {name: partial(run, *scripts, folder) for name, scripts in JOBS.items()}
