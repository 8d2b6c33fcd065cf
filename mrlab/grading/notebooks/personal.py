"""The cell of a personal question: as the instructor writes it, and as the student fills it in.

A reply is read from the cell's text, and never from a run. So nothing that a notebook does can
change its mark, and the result of the run is the same whoever hands it in.
"""

import ast
import hashlib
import re
import secrets
import warnings
from dataclasses import dataclass
from pathlib import PurePosixPath

from mrlab.errors import InputError, MrlabError
from mrlab.grading.notebooks.notebook import Notebook, SavedCell, section
from mrlab.grading.notebooks.variants import variants_path
from mrlab.questions.answers import written

SHORTEST_SECRET = 16
_ASKS = re.compile(r"^[^#\n]*\bgrading\.ask\(", re.MULTILINE)
_CALL = re.compile(r"""^grading\.ask\(\s*["']([\w -]*)["']\s*,?\s*\)""", re.MULTILINE)
_BLANK = 'grading.ask(\n    "{path}",\n    me="",\n    answer="",\n)'
_LONGEST = 200  # characters of a name or an answer


@dataclass(frozen=True)
class Personal:
    """What makes a cell a personal question."""

    path: str  # of the students' file of variants
    kind: str = ""  # this and the seed are left out of what students get
    seed: str = ""


@dataclass(frozen=True)
class Reply:
    file: str = ""  # the name of the file of variants
    me: str = ""
    answer: str = ""
    unclear: str = ""  # why it cannot be read


def new_secret() -> str:
    return secrets.token_hex(SHORTEST_SECRET)


def has_public_secret(source: Notebook) -> bool:
    """Those of the shipped assignments start with this word."""
    settings = (section(part.metadata, "mrlab") for part in [source, *source.parts.values()])
    return any(str(own.get("secret")).startswith("public") for own in settings)


def asks(cell: SavedCell) -> bool:
    return cell.kind == "code" and _ASKS.search(cell.text) is not None


def from_call(text: str, grade_id: str, secret: object, where: str) -> tuple[Personal, str]:
    """The question that the instructor's cell asks, and the students' text for that cell."""
    call = _CALL.search(text)
    if not call or len(_ASKS.findall(text)) > 1 or "BEGIN" in text:
        raise InputError(
            f"{where} must ask one question, by its kind alone, and hide nothing: "
            'grading.ask("pairs_shuffled"). `mrlab quiz --list` shows the kinds.'
        )
    if not isinstance(secret, str) or len(secret) < SHORTEST_SECRET:
        raise InputError(
            f"{where} asks a personal question, which needs a secret of {SHORTEST_SECRET} "
            f'characters or more. Add "mrlab": {{"secret": "{new_secret()}"}} '
            "to the notebook's metadata."
        )
    seed = hashlib.sha256(f"{secret} {grade_id}".encode(errors="replace")).hexdigest()
    try:
        path = variants_path(grade_id, call[1], seed)
    except MrlabError as error:
        raise InputError(f"{where}: {error}") from None
    return Personal(path, call[1], seed), text.replace(call[0], _BLANK.format(path=path))


def reply_to(question: Personal, own_cell: str | None, added: list[str]) -> Reply:
    """What a student answered, in the question's cell or in a copy that they made of it."""
    replies = [] if own_cell is None else replies_in(own_cell)
    if own_cell is not None and not replies:
        return Reply(unclear="The cell has an error, or its call of grading.ask is gone.")
    file = PurePosixPath(question.path).name
    replies += [r for text in added if file in text for r in replies_in(text) if r.file == file]
    answered = list(dict.fromkeys(reply for reply in replies if reply.answer or reply.unclear))
    if len(answered) > 1:
        return Reply(unclear="The question is answered twice, in different ways. Delete one.")
    return answered[0] if answered else Reply()


def replies_in(code: str) -> list[Reply]:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for "\w" with no r before it
            tree = ast.parse(re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    replies = [_reply(call) for call in calls if getattr(call.func, "attr", "") == "ask"]
    if any(isinstance(node, ast.Name) and node.id == "answer" for node in ast.walk(tree)):
        why = 'Type the answer inside the call of grading.ask, between the quotes of answer="".'
        return [r if r.answer or r.unclear else Reply(r.file, unclear=why) for r in replies]
    return replies


def _reply(call: ast.Call) -> Reply:
    given = {word.arg: word.value for word in call.keywords}
    if call.args:
        given["question"] = call.args[0]
    typed = {name: _literal(node) for name, node in given.items()}
    file = PurePosixPath((typed.get("question") or "").replace("\\", "/")).name
    if len(call.args) > 1 or None in typed.values() or typed.keys() - {"question", "me", "answer"}:
        why = 'Type the name and the answer themselves, in quotes, as in answer="12".'
        return Reply(file, unclear=f"{why} The grader does not read variables or calculations.")
    return Reply(file, typed.get("me") or "", typed.get("answer") or "")


def _literal(node: ast.expr) -> str | None:
    try:
        return as_typed(ast.literal_eval(node))
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        return None


def as_typed(value: object) -> str:
    return "" if value is None or value is ... else " ".join(written(value).split())[:_LONGEST]
