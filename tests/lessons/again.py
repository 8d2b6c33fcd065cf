"""Work a lesson as a student does: go back to earlier cells, and try what it suggests.

`python -m tests.lessons.again` does so for every lesson, which takes some minutes.
"""

import re
import sys
import textwrap

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from tests.lessons.course import NOTEBOOKS, checked_in, exercises_of

# What each lesson says to try. Code is run after the lesson, with its exercises solved. A pair is a
# change to one of its cells, after which all the cells are run.
SUGGESTED = {
    0: [
        "peace = mrlab.run(mrlab.Job(peace_by_speech, reducer), mrlab.datasets.speeches())\n"
        'assert len(peace.to_frame().nlargest(3, "value")) == 3',
        "tidy = mrlab.Job(tidy_mapper, reducer, combiner=reducer)\n"
        "tidy = mrlab.run(tidy, mrlab.datasets.speeches())\n"
        'assert tidy.to_dict()["peace"] > counts["peace"]',
        'big.why("moon")',
        (
            '["government of the people", "by the people", "for the people", "shall not perish"]',
            '["my own line"]',
        ),
        ("mrlab.Job(mapper, reducer, combiner", "mrlab.Job(tidy_mapper, reducer, combiner"),
    ],
    1: ["assert Census(clerks=50, slow=0.1, forms=20_000, **plan).hours < 2"],
    2: [
        'assert ("TX", "Houston") in map_reduce(by_state, largest, datasets.cities())',
        "assert dict(mrlab.run(Job(by_count, reducer), run).output) == {1: 1, 2: 8}",
        ("(railroad|job)", "(railroad|computer)"),
    ],
    3: ["assert len(mrlab.run(Job(mapper, reducer, partitioner=by_site), lines).output) == 9"],
    4: ["assert mrlab.check(safe_mean, weather).ok"],
    5: [
        'assert search("moon") and search("2020") == search("") == search("qqq") == []',
        "algorithms.relative_frequency??",
    ],
    7: [
        """
        from mrlab.engine.by_hand import do_to_worker
        for action in ["kill", "freeze", "slow"]:
            job = mrlab.start(slow_count, lines, splits=6, pause_after="map-1").wait()
            do_to_worker(job, action, "worker-0")
            if action == "kill":
                do_to_worker(job, "restart", "worker-0")
            assert job.resume().wait().to_dict() == calm.to_dict()
            theirs = [a.outcome for a in job.trace.attempts if a.worker == "worker-0"]
            assert ("outrun" if action == "slow" else "committed") in theirs[1:], theirs
        """
    ],
    8: [
        "policies.Late??",
        "Mine.choose = lambda self, phase: [\n"
        "    task for task in phase.running if task.seconds > 5 and time_left(task) > 60]\n"
        'assert score(Mine())["mean seconds"] < 280 and score(Mine())["backups"] <= 10',
    ],
    9: [("wait_for=0", "wait_for=1")],
    10: ["for name, _ in gfs.scenarios():\n    Gfs(gfs.scenario(name))"],
    12: [
        "stripe.lose(1)\ntry:\n    stripe.read()\nexcept mrlab.MrlabError:\n    pass\n"
        "else:\n    raise AssertionError"
    ],
}


def text_of(cell):
    parts = (out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.outputs)
    return re.sub(r"\d[\d,]*\.\d+ m?s\b", "TIME", "".join(parts))


def answers_of(cell):
    """A question's answer is not in its text, but it is in its still."""
    pages = (out.get("data", {}).get("text/html", "") for out in cell.outputs)
    return [answer for page in pages for answer in re.findall("</summary><p><b>(.*?)</b>", page)]


def faults_in(path, *, suggestions=True):
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    client = NotebookClient(notebook, timeout=300, store_widget_state=False)

    def run(source):
        notebook.cells[0] = cell = nbformat.v4.new_code_cell(source)
        client.execute_cell(cell, 0)
        return text_of(cell), answers_of(cell)

    faults = []
    with client.setup_kernel(cwd=path.parent):
        first = [run(cell.source) for cell in cells]
        # Backwards, so that each cell meets whatever all the later ones have left behind.
        for cell, before in reversed(list(zip(cells, first, strict=True))):
            if (again := run(cell.source)) != before:
                faults.append(f"{cell.source}\ngave {before}\nand then {again}")
        solved = [_solved(cell, exercises_of(path)) for cell in cells]
        for suggestion in SUGGESTED.get(int(path.name[:2]), []) * suggestions:
            try:
                for source in _following(suggestion, solved, cells):
                    run(source)
            except CellExecutionError as error:
                faults.append(f"{suggestion}\nraised {error.ename}: {error.evalue}")
    return faults


def _solved(cell, exercises):
    solutions = (textwrap.dedent(exercises[name].solution) for name in checked_in(cell))
    return "\n".join([cell.source, *solutions])


def _following(suggestion, solved, cells):
    if isinstance(suggestion, str):
        return [new for new, cell in zip(solved, cells, strict=True) if checked_in(cell)] + [
            textwrap.dedent(suggestion)
        ]
    assert any(suggestion[0] in source for source in solved), suggestion
    return [source.replace(*suggestion) for source in solved]


if __name__ == "__main__":
    chosen = [p for p in NOTEBOOKS if not sys.argv[1:] or str(int(p.name[:2])) in sys.argv[1:]]
    found = {path.stem: faults_in(path) for path in chosen}
    for name, faults in found.items():
        print(f"{name}: {len(faults)} faults", *faults, sep="\n\n")
    sys.exit(any(found.values()))
