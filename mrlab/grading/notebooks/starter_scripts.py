"""A small assignment that takes Streaming scripts, for an instructor to start from."""

import shlex

from mrlab.grading.notebooks.starter import _cell, starter_notebook

_INTRODUCTION = """# {name}

Count words with Hadoop Streaming. Fill in the three scripts in the folder `scripts/`. This
notebook only tests them, and you do not hand it in.

To try your scripts, run this in a terminal, in this folder:

```sh
mrlab streaming -input files/poems -output out -mapper scripts/map.py -reducer scripts/reduce.py
```"""

_ENDING = """## Before you hand it in

Put the folder `scripts/` in a zip, and check that zip. Then hand it in.

```sh
python -m zipfile -c scripts.zip scripts
mrlab validate {notebook} scripts.zip
```

The cell below scores the folder as it is now."""

_MAP = r'''#!/usr/bin/env python3
"""For each word of the input, print the word in lower case, a tab, and 1."""

import sys

for line in sys.stdin:
    ### BEGIN SOLUTION
    for word in line.lower().split():
        print(f"{word}\t1")
    ### END SOLUTION
'''

_REDUCE = r'''#!/usr/bin/env python3
"""The lines come sorted by word. For each word, print the word, a tab, and its total."""

import sys
from itertools import groupby

### BEGIN SOLUTION
pairs = (line.split("\t") for line in sys.stdin)
for word, group in groupby(pairs, lambda pair: pair[0]):
    print(f"{word}\t{sum(int(count) for _, count in group)}")
### END SOLUTION
'''

_PARTITION = '''#!/usr/bin/env python3
"""For each line, print its reducer: 0 if its word sorts before "n", and 1 if not."""

import sys

for line in sys.stdin:
    ### BEGIN SOLUTION
    print(0 if line < "n" else 1)
    ### END SOLUTION
'''

_MAP_TEST = r"""lines = ["To be", "to"]
grading.expect_scripts(lines, mapper="map.py", equals=["to\t1", "be\t1", "to\t1"])
### BEGIN HIDDEN TESTS
lines = ["OR  not", "", "\tso"]
grading.expect_scripts(lines, mapper="map.py", equals={"or": 1, "not": 1, "so": 1})
### END HIDDEN TESTS"""

_REDUCE_TEST = r"""counts = ["to\t1", "be\t1", "to\t1"]
grading.expect_scripts(counts, reducer="reduce.py", equals={"be": 1, "to": 2})
### BEGIN HIDDEN TESTS
# Counts need not be 1, and with five reducers some get no line at all.
counts = ["ash\t20", "oak\t3", "ash\t4"]
grading.expect_scripts(counts, reducer="reduce.py", partitions=5, equals={"ash": 24, "oak": 3})
### END HIDDEN TESTS"""

_JOB_TEST = """job = {"mapper": "map.py", "reducer": "reduce.py"}
grading.expect_scripts("files/poems", **job, equals="files/counts.txt")
### BEGIN HIDDEN TESTS
grading.expect_scripts("hidden/poems", **job, combiner="reduce.py", equals="hidden/counts.txt")
### END HIDDEN TESTS"""

_PARTITION_TEST = r"""two = {"partitioner": "partition.py", "partitions": 2}
grading.expect_scripts(["to\t1", "be\t1"], **two, parts=[["be\t1"], ["to\t1"]])
### BEGIN HIDDEN TESTS
lines = ["a\t1", "mz\t1", "n\t1", "no\t1", "z\t1"]
grading.expect_scripts(lines[::-1], **two, parts=[lines[:2], lines[2:]])
### END HIDDEN TESTS"""

_QUESTIONS = {
    "map": ("1. The mapper\n\nWrite `scripts/map.py`. Words end at any white space.", _MAP_TEST, 3),
    "reduce": (
        "2. The reducer\n\nWrite `scripts/reduce.py`. Its input may be empty.",
        _REDUCE_TEST,
        3,
    ),
    "job": ("3. The whole job\n\nThe two scripts now run together.", _JOB_TEST, 2),
    "partition": ("4. The partitioner\n\nWrite `scripts/partition.py`.", _PARTITION_TEST, 2),
}


def starter_scripts(name: str) -> dict[str, str]:
    """The text of each file, by its path within the assignment's folder."""
    cells = [
        _cell("markdown", _INTRODUCTION.format(name=name)),
        _cell("code", "from mrlab import grading", "setup", locked=True),
    ]
    for question, (text, test, points) in _QUESTIONS.items():
        cells.append(_cell("markdown", f"## {text}"))
        cells.append(_cell("code", test, question, grade=True, locked=True, points=points))
    cells.append(_cell("markdown", _ENDING.format(notebook=shlex.quote(f"{name}.ipynb"))))
    cells.append(_cell("code", "grading.validate()"))
    return {
        f"{name}.ipynb": starter_notebook(cells, hand_in="scripts"),
        "scripts/map.py": _MAP,
        "scripts/reduce.py": _REDUCE,
        "scripts/partition.py": _PARTITION,
        "files/poems/one.txt": "The map is cut\n",
        "files/poems/two.txt": "The sum is done\n",
        "files/counts.txt": "cut\t1\ndone\t1\nis\t2\nmap\t1\nsum\t1\nthe\t2\n",
        "hidden/poems/three.txt": "Never seen\nnever pasted\nNEVER\n",
        "hidden/counts.txt": "never\t3\npasted\t1\nseen\t1\n",
    }
