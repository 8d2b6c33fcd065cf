"""A job sees the user's code as it was at `run`, and changes nothing of theirs."""

import functools
import os
import random
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mrlab
from mrlab import Job, JobError, grading
from mrlab.faults import KillCoordinator
from tests.jobs import collect, identity


def values(notebook, data=("a",), **options):
    return [value for _, value in mrlab.run(Job(notebook["mapper"]), data, **options).output]


def test_opening_a_run_does_not_freeze_the_notebooks_classes(notebook, large):
    notebook.run("""
        STOP, RATE = {"a"}, 10
        class Price:
            def taxed(self): return RATE
        class mapper:
            def __call__(self, key, line):
                yield from ((word, Price()) for word in line.split() if word not in STOP)
        """)
    job = Job(notebook["mapper"], collect)
    [price] = mrlab.run(job, ["a b"]).why("b").values
    assert mrlab.check(job, ["a b"]).ok
    assert mrlab.partitioners.sampled(job, ["a b"]).partitioner("b", 4) == 3
    notebook.run("STOP, RATE = {'b'}, 20")
    assert list(mrlab.run(job, ["a b"]).to_dict()) == ["a"]
    assert (type(price), price.taxed(), notebook["Price"]().taxed()) == (notebook["Price"], 20, 20)


def test_classes_in_the_input_go_with_the_job_and_through_a_chain(notebook):
    notebook.run("""
        RATE = 1
        class Price:
            def taxed(self): return RATE
        def mapper(key, price):
            yield key, (price.taxed(), isinstance(price, Price))
        """)
    passed_on = mrlab.run(Job(identity), [notebook["Price"]()])
    notebook.run("RATE = 2")
    assert values(notebook, [notebook["Price"]()]) == values(notebook, passed_on) == [(2, True)]
    taxed = Job(lambda key, price: [(key, price.taxed())])
    assert mrlab.run(taxed, passed_on).output == [(1, 2)]
    grading.expect(taxed, passed_on, equals={1: 2})


def test_a_readers_own_functions_go_with_the_job(notebook, tmp_path):
    (tmp_path / "a.csv").write_text("price\n3\n")
    notebook.run("RATE = 2\ndef taxed(cell): return int(cell) * RATE")
    table = mrlab.read_csv(tmp_path / "a.csv", types={"price": notebook["taxed"]})
    assert [row["price"] for _, row in mrlab.run(Job(identity), table)] == [6]


def test_a_class_made_inside_a_mapper_crosses_the_shuffle(notebook, large):
    notebook.run("""
        from collections import defaultdict, namedtuple
        def mapper(key, line):
            Point = namedtuple("Point", "x y")
            yield 0, (Point(key, 2), defaultdict(lambda: 5))
        """)
    run = mrlab.run(Job(notebook["mapper"], collect), ["a", "b"])
    assert [(point.x, counts["new"]) for point, counts in run.why(0).values] == [(1, 5), (2, 5)]


@pytest.mark.parametrize(
    "cell",
    [
        "from random import random as draw",
        "from random import uniform\ndef draw(): return uniform(0, 1)",
        "from numpy.random import random as draw",
        "import functools, random\ndraw = functools.partial(random.gauss, 0, 1)",
    ],
)
def test_the_global_generators_are_the_workers_own(notebook, cell):
    notebook.run(f"{cell}\ndef mapper(key, line): yield key, draw()")
    mrlab.run(Job(lambda key, line: (random.seed(0), np.random.seed(0))[0]), ["a"] * 4)
    assert len({*values(notebook, ["a"] * 4), *values(notebook, ["a"] * 4)}) == 8
    [finding] = mrlab.check(Job(notebook["mapper"]), ["a"]).findings
    assert finding.kind == "nondeterministic"


CODE_OF_EVERY_KIND = """
    import abc, functools, typing
    from dataclasses import dataclass
    T, Id = typing.TypeVar("T"), typing.NewType("Id", int)
    @functools.cache
    def stem(word: T): return word[:2]
    @functools.singledispatch
    def size(thing): return 0
    size.register(str, len)
    class Shape(abc.ABC, typing.Generic[T]):
        @abc.abstractmethod
        def sides(self): ...
        @functools.cached_property
        def corners(self): return self.sides()
        @functools.lru_cache
        def twice(self): return 2 * self.corners
    class Square(Shape[int]):
        def sides(self): return Id(4)
    @dataclass(frozen=True, slots=True, order=True)
    class Point:
        x: int
    def mapper(key, line):
        yield key, (stem(line), size(line), Square().twice(), max(Point(1), Point(2)))
    """


@pytest.mark.parametrize("place", ["cell", "file", "package"])
def test_code_of_every_kind_is_sent(notebook, place, tmp_path):
    module = {"file": "shapes", "package": "kit.shapes"}.get(place)
    if module:
        notebook.write(f"{module.replace('.', '/')}.py", CODE_OF_EVERY_KIND)
    notebook.run(f"from {module} import *" if module else CODE_OF_EVERY_KIND)
    wanted = [("wo", 5, 8, notebook["Point"](2))]
    assert values(notebook, ["words"], checkpoint=tmp_path / "saved") == wanted
    assert mrlab.check(Job(notebook["mapper"]), ["words"]).ok


@pytest.mark.parametrize(
    "line",
    [
        "from kit.text import N",
        "import kit.text as text; N = text.N",
        "from kit import text; N = text.N",
        "N = importlib.import_module('kit.text').N",
        "N = importlib.import_module('.'.join(['kit', 'tex' + line])).N",
    ],
)
def test_a_late_import_sees_each_edit(notebook, line):
    notebook.write("texture.py", "class Pot:\n    leaves = (n for n in range(3))")
    notebook.run("import texture")  # its name begins like a computed one, and it cannot be sent
    notebook.run(f"import importlib\ndef mapper(key, line):\n {line}\n yield key, N")
    for n in (1, 2):
        notebook.write("kit/text.py", f"N = {n}")
        assert values(notebook, ["t"] * 4) == [n] * 4
        grading.expect(Job(notebook["mapper"]), ["t"], equals={1: n})
    assert list(notebook.modules()) == ["texture"]  # and none that only the job imported


def test_an_unused_function_that_holds_a_generator_does_not_stop_its_module(notebook):
    notebook.write("tools.py", "N = 3\ndef unused(): ...\nunused.ids = (n for n in range(3))")
    notebook.run("import tools\ndef mapper(key, line):\n yield key, tools.N")
    assert values(notebook, ["a"]) == [3]


def test_an_edit_after_the_start_is_not_seen(notebook):
    notebook.write("late.py", "class Box:\n n = 1")
    notebook.run("def mapper(key, line):\n import late\n yield key, late.Box.n")
    run = mrlab.start(Job(notebook["mapper"]), ["a"], pause_after="input").wait()
    notebook.write("late.py", "class Box:\n n = 2")
    assert run.resume().output == [(1, 1)]


def test_a_class_from_a_late_import_does_not_pin_its_file(notebook):
    notebook.run("def mapper(key, line):\n import late\n yield key, late.Box()")
    for n in (1, 2):
        notebook.write("late.py", f"class Box:\n n = {n}")
        assert [box.n for box in values(notebook)] == [n]
    notebook.run("import late")
    assert type(values(notebook)[0]) is notebook["late"].Box


def test_a_modules_variable_is_one_variable_and_starts_afresh_in_each_task(notebook):
    notebook.write("a.py", "import b\nCALLS = 0\ndef bump():\n global CALLS\n CALLS += b.STEP")
    notebook.write("b.py", "import a\nSTEP = 1")
    notebook.run("import a\na.b.STEP = 5\ndef mapper(key, line):\n a.bump()\n yield key, a.CALLS")
    assert values(notebook, ["x"] * 4, splits=2) == [5, 10, 5, 10]
    assert notebook["a"].CALLS == 0


@pytest.mark.parametrize(
    "imports", ["import kit.store as s; get = s.get", "from kit.store import *"]
)
def test_a_modules_locks_and_connections_are_made_anew(notebook, imports):
    notebook.write(
        "kit/store.py",
        """
        import sqlite3, threading
        DB = sqlite3.connect(":memory:")
        SETTINGS = {"lock": threading.Lock(), "n": 1}
        def get():
            with SETTINGS["lock"]:
                return DB.execute("select ? + 1", [SETTINGS["n"]]).fetchone()[0]
        """,
    )
    notebook.run(f"{imports}\ndef mapper(key, line): yield key, get()")
    sys.modules["kit.store"].SETTINGS["n"] = 41
    assert values(notebook) == [42]
    sys.modules["kit.store"].DB.close()


def test_a_mapper_can_pickle_a_helpers_objects_itself(notebook):
    notebook.write("kit/box.py", "class Box: pass")
    notebook.run("""
        import pickle
        from kit.box import Box
        def mapper(key, line): yield key, type(pickle.loads(pickle.dumps(Box()))) is Box
        """)
    assert values(notebook) == [True]


def test_each_job_sees_the_environment_of_its_moment(monkeypatch):
    def mapper(key, line):
        yield os.environ.get("WORD"), os.environ.get("LEFT")
        os.environ["LEFT"] = "over"

    assert mrlab.run(Job(mapper), ["a"] * 4).output == [(None, None)] * 4
    monkeypatch.setenv("WORD", "now")
    paused = mrlab.start(Job(mapper), ["a"], pause_after="input").wait()
    grading.expect(Job(mapper), ["a"], equals={"now": None}, check=False)
    monkeypatch.delenv("WORD")
    assert paused.resume().output == [("now", None)]
    assert "LEFT" not in os.environ


def test_a_mappers_own_threads_count_and_print(capsys):
    def work(word):
        mrlab.count("words")
        sys.stdout.write(word)

    def mapper(key, line):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, line.split()))

    for skip in (0, 1):
        assert (
            mrlab.run(Job(mapper), ["a " * 50] * 4, skip_bad_records=skip).counters["words"] == 200
        )
        assert capsys.readouterr().out == "a" * 200 + "\n"


class Counting:
    def mapper(self, key, line):
        self.n = key

    def reducer(self, key, values):
        yield key, sum(values)


@pytest.mark.parametrize("hook", ["mapper_final", "reducer_final", "close", "cleanup"])
def test_a_last_step_that_would_never_be_called_is_refused(hook):
    def last(self):
        yield "n", self.n

    thing = type("Old", (Counting,), {hook: last})()
    with pytest.raises(JobError, match=rf"{hook}\(\) method.*close\(\).*mrjob"):
        Job(functools.partial(thing.mapper), thing.reducer)


def test_a_method_of_an_object_with_an_ordinary_close_is_a_fine_mapper():
    thing = type("Connection", (Counting,), {"close": lambda self: None})()
    assert mrlab.run(Job(thing.mapper, thing.reducer), ["a"]).output == []


@pytest.mark.parametrize(
    ("cell", "edit"),
    [
        ("from kit.text import n", "importlib.reload(kit.text); from kit.text import n"),
        ("n = lambda: kit.text.n()", "importlib.reload(kit.text)"),
        ("def n():\n from late import n\n return n()", ""),
        ("import os\nn = lambda: os.environ['N']", "os.environ['N'] = '2'"),
    ],
)
def test_a_checkpoint_sees_every_edit(notebook, tmp_path, cell, edit):
    def write_helpers(n):
        for name in ("kit/text.py", "late.py"):
            notebook.write(name, f"import functools\n@functools.cache\ndef n(): return {n}")

    notebook.monkeypatch.setenv("N", "1")
    write_helpers(1)
    notebook.run(f"import importlib, kit.text\n{cell}\ndef mapper(key, line): yield key, n()")
    first = values(notebook, checkpoint=tmp_path / "saved")
    assert values(notebook, checkpoint=tmp_path / "saved") == first
    write_helpers(2)
    notebook.run(edit)
    with pytest.raises(JobError, match="edited"):
        values(notebook, checkpoint=tmp_path / "saved")


BOXES = """
    import dataclasses, mrlab
    @dataclasses.dataclass
    class Box:
        n: int
    def mapper(key, line): yield key, Box(key)
    def reducer(key, boxes): yield key, Box(sum(isinstance(box, Box) for box in boxes))
    job = mrlab.Job(mapper, reducer)
    """


@pytest.mark.parametrize("after", ["map-1", "reduce-1"])
def test_a_resumed_job_gives_instances_of_todays_class(notebook, tmp_path, after):
    options = {"data": ["a"] * 8, "checkpoint": tmp_path / "saved"}
    notebook.run(BOXES)
    with pytest.raises(JobError, match="same checkpoint="):
        mrlab.run(notebook["job"], faults=[KillCoordinator(after=after)], **options)
    notebook.run(BOXES)
    wanted = dict.fromkeys(range(1, 9), notebook["Box"](1))
    run = mrlab.run(notebook["job"], **options)
    assert run.to_dict() == mrlab.run(Job(identity), run).to_dict() == wanted


def test_a_new_process_resumes_with_its_own_classes(tmp_path):
    last = "print(mrlab.run(job, ['a'], checkpoint='saved').output == [(1, Box(1))])"
    (tmp_path / "job.py").write_text(textwrap.dedent(BOXES) + last)
    for _ in range(2):
        done = subprocess.run([sys.executable, "job.py"], cwd=tmp_path, capture_output=True)
        assert (done.stdout.split(), done.stderr) == ([b"True"], b"")


KINDS_OF_OBJECT = {
    "a typed named tuple": """
        class Row(typing.NamedTuple):
            n: int
            unit: str = "m"
            def twice(self): return 2 * self.n
        def probe(): return Row(1), Row(1).twice(), Row._fields
        """,
    "a generic named tuple, a typed dict and a protocol": """
        T = typing.TypeVar("T")
        class Box(typing.NamedTuple, typing.Generic[T]):
            item: T
        class Film(typing.TypedDict):
            year: int
        @typing.runtime_checkable
        class Sized(typing.Protocol):
            def __len__(self): ...
        def probe(): return Box[int](1), Film(year=1), isinstance("", Sized)
        """,
    "enums with aliases": """
        class Country(enum.StrEnum):
            GB = UK = "gb"
        class Mode(enum.Flag):
            NONE, R, W, RW = 0, 1, 2, 3
        def probe(): return Country["UK"], [*Country.__members__], Mode.RW, [*Mode.__members__]
        """,
    "subclasses of Counter and defaultdict": """
        class Bag(collections.Counter): pass
        class Index(collections.defaultdict):
            def __init__(self): super().__init__(list)
        bag, index = Bag("aab"), Index()
        bag.documents, index["a"] = 7, [1]
        def probe(): return bag, bag.documents, index, index.default_factory
        """,
    "a class that finds its subclasses": """
        class Rule: pass
        class Short(Rule): pass
        def probe(): return Rule.__subclasses__()
        """,
    "variables that only a string names": """
        import pandas
        LIMIT, STEP, table = 2, 5, pandas.DataFrame({"x": [1, 2, 3]})
        def probe(): return len(table.query("x > @LIMIT")), eval("STEP + 1")
        """,
    "functions found by name": """
        import threading
        def handle_a(): return 1
        unrelated = threading.Lock()
        def probe(): return globals().get("handle_" + "a".lower(), int)()
        """,
}


@pytest.mark.parametrize("in_a_file", [False, True])
@pytest.mark.parametrize("kind", KINDS_OF_OBJECT)
def test_a_copy_behaves_as_the_original(notebook, kind, in_a_file):
    code = "import collections, enum, typing" + textwrap.dedent(KINDS_OF_OBJECT[kind])
    notebook.write("things.py", code)
    notebook.run("from things import probe" if in_a_file else code)
    notebook.run("def mapper(key, line): yield key, probe()")
    assert values(notebook) == [notebook["probe"]()]


def test_a_singleton_in_the_output_is_not_the_notebooks(notebook):
    notebook.run("""
        class Stats:
            one = None
            def __new__(cls):
                if cls.one is None:
                    cls.one = super().__new__(cls)
                    cls.one.n = 0
                return cls.one
        def mapper(key, line):
            for _ in range(2):
                Stats().n += 100
                yield key, Stats()
        Stats()
        """)
    assert [stats.n for stats in values(notebook)] == [100, 200]
    assert notebook["Stats"]().n == 0


def test_a_module_is_not_run_again_for_what_the_job_does_not_need(notebook, tmp_path):
    log = tmp_path / "log"
    notebook.write(
        "helper.py",
        f"""
        import socket
        with open({str(log)!r}, "w") as f:
            f.write("loaded")
        unused = socket.socket()
        def n(): return 1
        """,
    )
    notebook.run("import helper\ndef mapper(key, line): yield key, helper.n()")
    log.write_text("mine")
    assert (values(notebook), log.read_text()) == ([1], "mine")
    notebook["helper"].unused.close()


DATABASE = """
    import sqlite3
    DB = {start}
    def use(path):
        global DB
        DB = sqlite3.connect(path)
    def tables():
        if DB is None:
            use(":memory:")
        return len(DB.execute("select * from sqlite_master").fetchall())
    """


def test_a_connection_that_a_module_makes_at_need_is_made_anew(notebook):
    notebook.write("db.py", DATABASE.format(start=None))
    notebook.run("import db\ndb.tables()\ndef mapper(key, line): yield key, db.tables()")
    assert values(notebook) == [0]
    notebook["db"].DB.close()


@pytest.mark.parametrize(
    ("module", "change"),
    [
        (DATABASE.format(start="sqlite3.connect(':memory:')"), "db.DB.close(); db.use(':memory:')"),
        (
            "import sqlite3\nDB = sqlite3.connect(':memory:')\ntables = lambda: DB.total_changes",
            "db.DB.executescript('create table t(n); insert into t values (1)')",
        ),
        ("DB = open(__file__ + '.log', 'w')\ntables = lambda: DB.write('x')", ""),
    ],
)
def test_a_connection_that_importing_would_not_give_is_refused(notebook, module, change):
    notebook.write("db.py", module)
    notebook.run(f"import db\n{change}\ndef mapper(key, line): yield key, db.tables()")
    with pytest.raises(JobError, match=r"`db\.DB`.*Make it inside the mapper"):
        values(notebook)
    notebook["db"].DB.close()


def test_a_module_found_by_a_computed_name_is_as_it_is_in_memory(notebook):
    notebook.write("lang_en.py", "N = 1")
    notebook.run("""
        import importlib, lang_en
        lang_en.N = 2
        def mapper(key, line): yield key, importlib.import_module(f"lang_{line}").N
        """)
    assert values(notebook, ["en"]) == [2]


def test_an_object_that_cannot_be_rebuilt_is_explained(notebook):
    notebook.run("""
        class Node:
            def __hash__(self): return self.n
        node = Node()
        node.n = 1
        node.near = {node}
        def mapper(key, line): yield key, len(node.near)
        """)
    with pytest.raises(JobError, match="could not be rebuilt on the worker"):
        values(notebook)
