"""A class whose results are made without running a notebook, and its grading folder."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mrlab.grading.gradebook.grades import Gradebook
from mrlab.grading.notebooks.assignment import Assignment, from_source
from mrlab.grading.notebooks.notebook import parse_notebook, read_notebook
from mrlab.grading.notebooks.results import Mark, Outcome, Result
from mrlab.grading.reports.folder import write_reports
from mrlab.grading.scoring.rebuild import rebuild
from mrlab.grading.submissions.choosing import Submission
from mrlab.grading.submissions.files import HandedFile
from mrlab.grading.submissions.roster import enrol, read_roster

PIXEL = (  # a red square, 8 pixels wide
    "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEklEQVR4nGP8"
    "z4AdMOEQH6QSAM1BAQ/oQeJvAAAAAElFTkSuQmCC"
)
HEADER = "student,question,points,percent,reason"
PAGE_HEADER = "student,question,points,reason,remarks,answer,replaces,format"


def submission(name, **more):
    return Submission(name, HandedFile(PurePosixPath(f"{name}.ipynb"), (0,), bytes), **more)


def unrun(assignment, notebook, failed=()):
    """The result of a notebook, if it passed each test except those `failed`."""
    rebuilt = rebuild(assignment, parse_notebook(json.dumps(notebook).encode(), "The file"))
    marks = {
        test.id: Mark(0, Outcome("failed"))
        if test.id in failed
        else Mark(test.points, Outcome("passed"))
        for test in assignment.tests
    }
    return Result(
        marks,
        notes=rebuilt.notes,
        written=rebuilt.written,
        own=rebuilt.own,
        replies=rebuilt.replies,
    )


@dataclass
class Classroom:
    folder: Path
    assignment: Assignment
    model: Result

    @classmethod
    def of(cls, source, folder):
        assignment = from_source(read_notebook(source), source)
        return cls(folder, assignment, unrun(assignment, json.loads(source.read_bytes())))

    def __post_init__(self):
        self.submissions, self.results, self.roster = {}, {}, None

    def hand_in(self, name, notebook, failed=(), **more):
        self.submissions[name] = submission(name, **more)
        self.results[name] = unrun(self.assignment, notebook, failed)

    def file(self, name, *lines):
        (self.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return self.folder / name

    def grade(self, *adjust, into="grades", **options):
        """Each student's grade. The warnings are left in `warned`."""
        roster = self.roster and read_roster(self.file("roster.csv", self.roster))
        students = enrol(list(self.submissions.values()), roster)
        book = Gradebook(self.assignment, students, adjust=adjust, **options)
        grades, self.out = book.grades(self.results), self.folder / into
        warnings = write_reports(self.out, book, grades, model=self.model, before={}, warnings=[])
        self.warned = "\n".join(warnings).replace(str(self.folder / "x")[:-1], "")
        return {grade.student.name: grade for grade in grades}

    def marks(self, *adjust, question="why", **options):
        return {name: g.points[question] for name, g in self.grade(*adjust, **options).items()}

    def page(self, name):
        return (self.out / name).read_text(encoding="utf-8")
