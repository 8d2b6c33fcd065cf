"""Grades many files at once, and remembers each result so that none is worked out twice."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path

from mrlab import __version__
from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.notebook import Notebook, Unreadable
from mrlab.grading.notebooks.results import GRADER_ERROR, Note, Result
from mrlab.grading.running.execution import GraderError
from mrlab.grading.running.runners import Runners
from mrlab.grading.saving import save
from mrlab.grading.scoring.scores import failures, learn, score, score_file
from mrlab.grading.submissions.choosing import Submission

FORMAT, VERSION = "mrlab-result", 3


class Batch:
    """One assignment, and the folder of results that it has given so far."""

    def __init__(
        self, assignment: Assignment, source: Notebook, folder: Path, fresh: bool, runners: Runners
    ) -> None:
        self._folder, self._fresh, self._runners = folder, fresh, runners
        self._digest = _digest(assignment, source, self._runners.terms)
        path = folder / f"{self._digest.hex()[:32]}.json"  # no submission hashes to this
        self.solved = self._recall(path) or score(assignment, source, self._runners)
        if not failures(self.solved):
            self._remember(path, self.solved)
        self.assignment = learn(assignment, self.solved)

    def results(
        self, submissions: list[Submission], jobs: int
    ) -> Generator[tuple[Submission, Result, bool], None, None]:
        """Each submission as it is done, with its result and whether that was known already."""
        twins: dict[str, threading.Lock] = defaultdict(threading.Lock)
        # Threads are enough: each only waits for a process.
        with ThreadPoolExecutor(jobs) as pool:
            try:
                futures = {pool.submit(self._grade, s, twins): s for s in submissions}
                for future in as_completed(futures):
                    yield futures[future], *future.result()
            except BaseException:
                self._runners.cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _grade(
        self, submission: Submission, twins: dict[str, threading.Lock]
    ) -> tuple[Result, bool]:
        try:
            data = submission.file.read()
        except Unreadable as error:
            return Result(notes=[Note(error.status, str(error))]), False
        path = self._folder / f"{hashlib.sha256(self._digest + data).hexdigest()[:32]}.json"
        with twins[path.name]:  # of identical files, the second waits for the first one's result
            if known := self._recall(path):
                return known, True
            try:
                result = score_file(self.assignment, data, self._runners)
            except Exception as error:  # whatever one notebook does, the others are graded
                if self._runners.cancelled.is_set():
                    raise
                why = str(error) if isinstance(error, GraderError) else repr(error)
                return Result(notes=[Note(GRADER_ERROR, f"Grade again to retry. {why}")]), False
            self._remember(path, result)
        return result, False

    def _remember(self, path: Path, result: Result) -> None:
        save(path, json.dumps({"format": FORMAT, "version": VERSION, **asdict(result)}))

    def _recall(self, path: Path) -> Result | None:
        if self._fresh:
            return None
        try:
            saved = json.loads(path.read_bytes())
            check_format(saved, FORMAT, VERSION, path)
            return Result.from_json(saved)
        except (OSError, ValueError, KeyError, TypeError, InputError):
            return None  # not there, or of no use: it can be worked out again


def _digest(assignment: Assignment, source: Notebook, terms: str) -> bytes:
    """A hash of all but the submission that a result depends on."""
    files = {}
    for path in assignment.files():
        with (assignment.folder / path).open("rb") as file:
            files[path.as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    texts = [(cell.text, cell.attachments) for cell in source.cells]
    everything = [__version__, assignment.to_json(), texts, files, terms, source.scripts]
    return hashlib.sha256(json.dumps(everything, sort_keys=True).encode()).digest()
