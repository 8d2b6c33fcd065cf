'''Exercises that answer back. Each has a check, hints, a solution and typical mistakes.

Lesson 2 keeps its exercises in `lesson02.py`. The decorated function is the check, and its
parameters are the names that the student defines:

    from .cases import for_all, lines_from, totals_by
    from .checker import Mistake, exercise, expect

    @exercise(
        hints=["A nudge.", "A push. Words in `backticks` are shown as code."],
        solution="""
            def mapper(key, line):
                for word in line.split():
                    yield len(word), 1
        """,
        mistakes=[
            Mistake("Your key is the word. What should be counted?", swap=("len(word)", "word")),
            Mistake("Use `yield`, not `return`.", swap=("yield", "return"), sign="returned"),
            Mistake("That is the whole line.", code="def mapper(key, line): yield len(line), 1"),
        ],
        praise="Said once the answer is right: the point of the exercise.",
    )
    def lengths(mapper):
        @for_all(lines_from(["to", "be", "sure"]))
        def _(lines):
            wanted = Counter(map(len, " ".join(lines).split()))
            expect("The output", totals_by(mapper, enumerate(lines)), dict(wanted))

The notebook begins with `from exercises import lesson02 as ex`. After a Markdown cell headed
`### Exercise 1: ...` comes one cell that holds the stub and ends in the check:

    def mapper(key, line):
        for word in line.split():
            yield ..., ...

    ex.lengths.check(mapper)

- A check fails through `expect`, `require`, or any exception. Keep it repeatable and under a
  second: small data, and `mrlab.reference` rather than a cluster.
- Call the answer only inside `for_all`, which stops an endless loop and shows the smallest input
  that fails. Give it many inputs, from `generated` or `product`, with the boundaries among them.
  Work out what is right in some other way than the solution does, and ask no more than the
  notebook asked.
- `...` marks a blank: as a value, in a list or dict, or in a function, class or Job. An answer
  with a blank is "not started", never wrong. A stub may also be faulty code that is to be fixed.
- A mistake is the solution with one `swap` of text, or `code` of its own. An answer gets its hint
  if it fails in just the same way on all that was tried, or if what went wrong contains the
  mistake's `sign`. So a sign must be words that no other mistake can lead to.
- Solutions and mistakes run among the globals of `lessonNN.py`. Students paste solutions, so the
  notebook must define whichever of those names a solution uses.
- No later cell may need an exercise's answer, or a name that the stub overwrites.

tests/lessons finds every exercise by itself, and tries its solution, each of its mistakes, and
small changes to its solution.
'''

import ast
import contextlib
import dataclasses
import inspect
import io
import re
import sys
import textwrap
import traceback
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from mrlab import Job, MrlabError
from mrlab.course.passes import record_pass
from mrlab.display import clip, short

from .feedback import Feedback


class Wrong(AssertionError):
    """Raised by a check, to say what is wrong with an answer."""

    symptoms: Sequence[str] = ()  # how it failed on each of many inputs


def require(condition: object, otherwise: str) -> None:
    """Fail the check with the message `otherwise`, unless `condition` holds."""
    if not condition:
        raise Wrong(otherwise)


def expect(what: str, got: object, wanted: object) -> None:
    """Fail the check, showing both values, unless they are equal."""
    if got != wanted:
        raise Wrong(f"{what} should be\n`{short(wanted, 300)}`\nbut it is\n`{short(got, 300)}`")


def uses(function: object, name: str) -> bool:
    """Does this function's own code mention the global or attribute `name`?"""
    return inspect.isfunction(function) and name in function.__code__.co_names


@dataclass(frozen=True)
class Mistake:
    """A typical wrong answer, and what to say to whoever gives it."""

    hint: str
    _: KW_ONLY
    swap: tuple[str, str] | None = None
    code: str = ""
    sign: str = ""

    def source(self, solution: str) -> str:
        return solution.replace(*self.swap) if self.swap else textwrap.dedent(self.code)


@dataclass(frozen=True)
class Problem:
    text: str
    symptoms: list[str]  # the same for two spellings of one mistake


@dataclass(frozen=True, repr=False)
class Passed(Feedback):
    progress: str = ""  # HTML

    def _repr_html_(self) -> str:
        return f'{super()._repr_html_()}<div style="margin:0.4em 1.1em">{self.progress}</div>'


@dataclass(frozen=True, repr=False)
class Exercise:
    judge: Callable[..., None]
    hints: Sequence[str]
    solution: str
    mistakes: Sequence[Mistake]
    praise: str
    attempts: list[Feedback] = field(default_factory=list)  # in this kernel
    _known: dict[Mistake, list[str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Exercise: end your cell with {self._usage()}>"

    @property
    def names(self) -> list[str]:
        return list(inspect.signature(self.judge).parameters)

    def check(self, *answer: Any) -> Feedback:
        """Try an answer and say how it did. This never raises."""
        self.attempts.append(self._feedback_on(answer))
        return self.attempts[-1]

    def insist(self, defined: dict[str, Any]) -> None:
        """For `mrlab grade`: raise AssertionError unless an attempt in this kernel was right."""
        if any(attempt.verdict == "right" for attempt in self.attempts):
            return
        if all(name in defined for name in self.names):  # the line that checks may be gone
            latest = self._feedback_on([defined[name] for name in self.names])
            if latest.verdict == "right":
                return
        else:
            latest = Feedback("blank", f"The notebook never ran `{self._usage()}`.")
        last = self.attempts[-1] if self.attempts else latest
        name = "not answered" if last.verdict == "blank" else last.hint
        raise AssertionError(last.message + f"\nMistake: {name}" * bool(name))

    def answer_in(self, source: str) -> list[Any]:
        """Run `source`, and pick out what it defines for this exercise."""
        defined = dict(self.judge.__globals__)
        exec(source, defined)
        return [defined[name] for name in self.names]

    def _feedback_on(self, answer: Sequence[Any]) -> Feedback:
        if len(answer) != len(self.names):
            return self._help("wrong", f"End the cell with `{self._usage()}`.")
        problem = self._problem_with(answer)
        if problem is None:
            return Passed("right", self.praise, progress=self._record_pass())
        if _has_blank(answer):
            return self._help("blank", "Replace each `...` above, then run the cell again.")
        return self._help("wrong", problem.text, self._hint_for(problem))

    def _record_pass(self) -> str:
        if "ipykernel" not in sys.modules or not sys.modules["IPython"].get_ipython():
            return ""  # this is no student's notebook
        file = Path(inspect.getfile(self.judge))
        return record_pass(file.parents[1], file.stem, self.judge.__name__)

    def _problem_with(self, answer: Sequence[Any]) -> Problem | None:
        try:
            self.judge(*answer)
        except (Wrong, MrlabError) as error:
            text, symptoms = str(error), getattr(error, "symptoms", ())
            line = _line_of(error.__cause__) if error.__cause__ else ""
        except (Exception, SystemExit) as error:
            text, symptoms = f"Trying your answer raised `{_describe(error)}`", ()
            line = _line_of(error)
        else:
            return None
        return Problem(text + line, [_essence(symptom) for symptom in [text, *symptoms]])

    def _hint_for(self, problem: Problem) -> str:
        """Recognise a mistake by its symptoms, so that it does not matter how it was spelled."""

        def is_alike(mistake: Mistake) -> bool:
            return self._symptoms_of(mistake) == problem.symptoms

        signed = [mistake for mistake in self.mistakes if mistake.sign]
        matches = chain(
            (mistake for mistake in self.mistakes if not mistake.sign and is_alike(mistake)),
            (mistake for mistake in signed if mistake.sign in problem.text),
            filter(is_alike, signed),
        )
        return next((mistake.hint for mistake in matches), "")

    def _symptoms_of(self, mistake: Mistake) -> list[str]:
        if mistake not in self._known:
            with contextlib.redirect_stdout(io.StringIO()):
                problem = self._problem_with(self.answer_in(mistake.source(self.solution)))
            self._known[mistake] = problem.symptoms if problem else []
        return self._known[mistake]

    def _help(self, verdict: str, message: str, hint: str = "") -> Feedback:
        return Feedback(verdict, message, hint, self.hints, self.solution)

    def _usage(self) -> str:
        return f"ex.{self.judge.__name__}.check({', '.join(self.names)})"


def exercise(
    *, hints: Sequence[str], solution: str, mistakes: Sequence[Mistake], praise: str = ""
) -> Callable[[Callable[..., None]], Exercise]:
    """Make an exercise of the decorated check."""
    source = textwrap.dedent(solution).strip()
    return lambda judge: Exercise(judge, hints, source, mistakes, praise)


def _describe(error: BaseException) -> str:
    return clip(traceback.format_exception_only(error)[-1].strip(), 300)


def _line_of(error: BaseException) -> str:
    """The last line of the student's own that ran, if any did."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == "__main__":
            line = traceback.FrameSummary(frame.f_code.co_filename, number, "").line
            return f"\nIt was in your line `{line}`" if line else ""
    return ""


def _essence(problem: str) -> str:
    """A problem without the parts that differ between two spellings of one mistake."""
    return re.sub(r"<[^<>]* at 0x\w+>", "<object>", problem)


def _has_blank(answer: Any, depth: int = 4) -> bool:
    """Is there a `...` left anywhere in this answer?"""
    if inspect.isfunction(answer):
        return _has_blank_in_source(answer)
    if isinstance(answer, Job):
        parts = [getattr(answer, field.name) for field in dataclasses.fields(answer)]
    elif isinstance(answer, dict):
        parts = [*answer, *answer.values()]
    elif isinstance(answer, list | tuple | set):
        parts = list(answer)
    elif inspect.isclass(answer):
        parts = list(vars(answer).values())
    else:
        return answer is ...
    return depth > 0 and any(_has_blank(part, depth - 1) for part in parts)


def _has_blank_in_source(function: Callable[..., Any]) -> bool:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):  # no source, or a lambda in the middle of a statement
        return ... in function.__code__.co_consts
    return any(isinstance(node, ast.Constant) and node.value is ... for node in ast.walk(tree))
