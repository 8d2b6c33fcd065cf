"""Answers personal questions as a student does: from the text that the notebook shows."""

import json
import re
from contextlib import chdir
from functools import cache

from mrlab import grading
from mrlab.grading.notebooks.variants import VARIANTS, as_asked, variant


@cache
def _by_text(question):
    drawn = (variant(question.kind, question.seed, number) for number in range(VARIANTS))
    return {as_asked(one): one for one in drawn}


def shown(folder, path, **typed):
    with chdir(folder):
        return repr(eval("ask(path, **typed)", {"ask": grading.ask, "path": path, "typed": typed}))


def seen_by(me, question, folder):
    """The Question whose text is shown to `me`, from the files that were released in `folder`."""
    text = shown(folder, question.path, me=me)
    [found] = [one for asked, one in _by_text(question).items() if asked in text]
    return found


def with_replies(notebook, assignment, folder, me, answer=lambda question: question.answer):
    notebook = json.loads(json.dumps(notebook))
    for question in (cell.personal for cell in assignment.personal):
        [cell] = [c for c in notebook["cells"] if question.path in "".join(c["source"])]
        typed = {"me": me, "answer": answer(seen_by(me, question, folder))}
        cell["source"] = re.sub(
            r'(me|answer)=""', lambda m, t=typed: f"{m[1]}={t[m[1]]!r}", "".join(cell["source"])
        )
    return notebook
