"""The variants of a personal question, and the file in which students get them.

The file has their texts and nothing else. The seeds stay with the instructor, so a student's
notebook has no answer to look up, and no seed to draw one from.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.questions import Question, draw
from mrlab.questions.answers import Form

FORMAT, VERSION = "mrlab-variants", 1
VARIANTS = 100


def variant(kind: str, seed: str, number: int) -> Question:
    return draw(kind, f"{seed} {number}")


def as_asked(question: Question) -> str:
    return f"{question.text}\n\n{question.how_to_type}"


@cache
def variants_file(kind: str, seed: str) -> bytes:
    questions = [variant(kind, seed, number) for number in range(VARIANTS)]
    listed = [{"text": as_asked(question), "form": question.form} for question in questions]
    document = {"format": FORMAT, "version": VERSION, "variants": listed}
    return (json.dumps(document, indent=0) + "\n").encode()


def variants_path(grade_id: str, kind: str, seed: str) -> str:
    """The name changes with the texts. So a notebook shows which questions its student saw."""
    return f"files/{grade_id}-{hashlib.sha256(variants_file(kind, seed)).hexdigest()[:8]}.json"


def read_variant(path: Path, number: int) -> tuple[str, Form]:
    cure = "Get the folder files/ from your instructor, and keep it beside this notebook."
    try:
        document = json.loads(path.read_bytes())
        check_format(document, FORMAT, VERSION, path)
        return document["variants"][number]["text"], document["variants"][number]["form"]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {cure}") from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. {cure}") from None
