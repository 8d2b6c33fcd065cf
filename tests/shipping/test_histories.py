"""Random notebook histories on warm workers, beside a plain loop that copies at emission."""

import copy
import os
import random
import sys
from collections import defaultdict

import pytest

import mrlab
from mrlab import grading

HELPERS = {
    "single.py": "SCALE = {n}\ndef scaled(x): return x * SCALE",
    "kit/text.py": """
        import functools
        from .marks import MARK
        @functools.lru_cache(maxsize=0)
        def marked(word): return f"{{word}}{{MARK}}{n}"
        class Tag:
            def __init__(self, text): self.text = text
            def shown(self): return self.text + MARK
        """,
    "kit/marks.py": "MARK = '#{n}'",
    "late.py": "import deeper\ndef weight(): return {n} + deeper.EXTRA",
    "deeper.py": "EXTRA = {n}",
}
DEFINITIONS = [
    "STOP = {{'w{n}'}}",
    "STOP.add('w{n}')",
    "RATE = {n}",
    "os.environ['HISTORY'] = '{n}'",
    "os.environ.pop('HISTORY', None)",
    "single.SCALE = {n}",
    """
    @dataclass
    class Sale:
        amount: int
        notes: list = field(default_factory=list)
        def taxed(self): return self.amount * RATE + {n}
    """,
    """
    class Size(enum.Enum):
        SMALL = (1, {n})
        LARGE = (2, {n})
        def __init__(self, rank, extra): self.extra = extra
        def cost(self): return self.extra + RATE
    """,
    """
    class Cell:
        __slots__ = ("items",)
        def __init__(self): self.items = [{n}]
    """,
    "Pair = namedtuple('Pair', 'word n{n}')",
    """
    def adder(n):
        return lambda x: x + n + RATE
    add = adder({n})
    """,
    """
    @functools.cache
    def fib(n): return n + {n} if n < 2 else fib(n - 1) + fib(n - 2)
    """,
    """
    class Words:
        limit = {n}
        def __init__(self): self.seen = []
        def __call__(self, key, line):
            yield from ((word, len(word) + self.limit) for word in line.split() if word not in STOP)
    """,
]
VALUES = [
    "len(STOP) + RATE",
    "os.environ.get('HISTORY')",
    "single.scaled(key)",
    "kit.text.marked(word)",
    "kit.text.Tag(word)",
    "late_weight()",
    "Sale(key, so_far)",
    "Sale(key).taxed()",
    "Size.LARGE if key % 2 else Size.SMALL",
    "Size.LARGE.cost()",
    "Pair(word, so_far)",
    "cell",
    "add(key)",
    "fib(9)",
    "so_far",
    "{'all': so_far, 'stop': sorted(STOP)}",
    "(word, [so_far])",
]
MAPPER = """
def late_weight():
    import late
    return late.weight()
def mapper(key, line):
    so_far, cell = [], Cell()
    for word in line.split():
        if word not in STOP:
            so_far.append(word)
            cell.items.append(word)
            yield word, [{}]
            yield "any", {}
"""
REDUCERS = [
    "reducer = None",
    "def reducer(key, values): yield key, list(values)",
    """
    def reducer(key, values):
        so_far = []
        for value in values:
            if isinstance(value, list):
                value.append(key)
            so_far.append(value.taxed() if isinstance(value, Sale) else value)
            yield key, so_far
    """,
]
IMPORTS = """
import enum, functools, importlib, os, single, kit.text
from collections import namedtuple
from dataclasses import dataclass, field
"""


def plain_loop(mapper, reducer, lines):
    mapper = mapper() if isinstance(mapper, type) else mapper
    emitted = [copy.deepcopy(pair) for record in enumerate(lines, 1) for pair in mapper(*record)]
    groups = defaultdict(list)
    for key, value in copy.deepcopy(emitted):
        groups[key].append(value)
    if reducer is None:
        return emitted, emitted
    return emitted, [copy.deepcopy(p) for key in sorted(groups) for p in reducer(key, groups[key])]


def seen(value):
    """A value with the identity of each class in it, which must be the notebook's own."""
    if isinstance(value, list | tuple):
        return id(type(value) if hasattr(value, "_fields") else list), [*map(seen, value)]
    if isinstance(value, dict):
        return {key: seen(item) for key, item in value.items()}
    if value is None or isinstance(value, str | int):
        return value
    parts = [getattr(value, name, None) for name in ("name", "text", "amount", "notes", "items")]
    return id(type(value)), seen(parts)


def users_things(notebook):
    """All that running or opening a job must leave as it is."""
    places = {"notebook": notebook} | {name: vars(m) for name, m in notebook.modules().items()}
    classes = [c for place in places.values() for c in place.values() if isinstance(c, type)]
    places |= {id(cls): vars(cls) for cls in classes}
    found = {(where, n): id(thing) for where, place in places.items() for n, thing in place.items()}
    found = {at: thing for at, thing in found.items() if at[1] != "__slotnames__"}  # pickle's note
    return found | {"rest": ({*notebook["STOP"]}, {**os.environ}, random.getstate(), os.getcwd())}


class History:
    def __init__(self, notebook, seed):
        self.notebook, self.chance, self.runs = notebook, random.Random(seed), []
        for name, text in HELPERS.items():
            notebook.write(name, text.format(n=1))
        notebook.run(IMPORTS)
        for cell in DEFINITIONS:
            notebook.run(cell.format(n=1))

    def define(self):
        self.notebook.run(self.chance.choice(DEFINITIONS).format(n=self.chance.randrange(9)))

    def edit_a_helper(self):
        name = self.chance.choice(list(HELPERS))
        self.notebook.write(name, HELPERS[name].format(n=self.chance.randrange(99)))

    def reload(self):
        name = self.chance.choice(["single", "kit.marks", "kit.text", "late", "deeper"])
        self.notebook.run(f"importlib.reload(importlib.import_module({name!r}))")

    def run(self):
        notebook, chance = self.notebook, self.chance
        notebook.run(MAPPER.format(", ".join(chance.sample(VALUES, 5)), chance.choice(VALUES)))
        notebook.run(chance.choice(REDUCERS))
        mapper, reducer = notebook[chance.choice(["mapper"] * 4 + ["Words"])], notebook["reducer"]
        lines = [" ".join(f"w{chance.randrange(9)}" for _ in range(3)) for _ in range(4)]
        loaded = notebook.modules()
        emitted, output = plain_loop(mapper, reducer, lines)
        for name in notebook.modules().keys() - loaded.keys():
            del sys.modules[name]  # the plain loop's late imports
        notebook.monkeypatch.setattr("mrlab.engine.execution.KEEP_BYTES", chance.choice([0, 10**5]))
        job = mrlab.Job(mapper, reducer, partitions=chance.randint(1, 3))
        before = users_things(notebook)
        run = mrlab.run(job, lines, splits=2, spill_limit=chance.choice([500, 10**6]))
        got = sorted(run.output, key=lambda pair: pair[0]) if reducer else run.output
        assert seen(got) == seen(output)
        grading.expect(job, lines, equals=output, check=False)
        assert users_things(notebook) == before
        self.runs.append((run, emitted, lines))

    def inspect(self):
        if self.runs:
            run, emitted, lines = self.chance.choice(self.runs)
            before = users_things(self.notebook)
            assert seen(run.map.records()) == seen(emitted)
            word = emitted[-1][0] if emitted else "any"
            if word != "any":
                wanted = [(n, line) for n, line in enumerate(lines, 1) if word in line.split()]
                assert run.why(word).inputs == wanted
            elif emitted:
                assert seen(run.why(word).values) == seen([v for k, v in emitted if k == word])
            assert users_things(self.notebook) == before


@pytest.mark.parametrize("seed", range(int(os.environ.get("MRLAB_HISTORIES", "8"))))
def test_a_history_gives_what_a_plain_loop_gives(notebook, seed):
    notebook.monkeypatch.setenv("HISTORY", "")  # so that it is put back
    history = History(notebook, seed)
    steps = [history.define] * 4 + [history.edit_a_helper, history.reload, history.run] * 2
    for _ in range(30):
        history.chance.choice([*steps, history.inspect])()
    history.run()
    history.inspect()
