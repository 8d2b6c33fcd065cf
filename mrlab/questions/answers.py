"""Answers as text: how one is written, and how what a student typed is read."""

import re
import unicodedata
from fractions import Fraction
from typing import Literal

from mrlab.questions.dice import WORDS

Form = Literal["number", "numbers", "list", "set", "letters"]

HOW_TO_TYPE: dict[Form, str] = {
    "number": "Give one number.",
    "numbers": "Give the numbers in order, with commas between them.",
    "list": "Give them in order, with commas between them.",
    "set": "Give them in any order, with commas between them. If there are none, write none.",
    "letters": "Give one character for each byte, with nothing between them.",
}
LONGEST = 500  # characters. No answer comes near it

_SHORT_FOR = {"defined": "d", "consistent": "c", "inconsistent": "i", "infinity": "inf", "∞": "inf"}
_NUMBER = r"-?(?:\d+/[1-9]\d*|\d+(?:\.\d+)?|\.\d+)"
_SORTS_OF_ITEM = (r"[a-z]", r"(map|reduce)-\d+", r"\d+|inf", "|".join(WORDS))
_ITEM_NUMBER = re.compile(r"^\s*1[.)]\s.*\s2[.)]\s", re.DOTALL)  # as in "1) 15  2) 26"
_CHANGES_A_NUMBER = re.compile(
    r"\b(not?|or|than|least|most|under|over|minus|half|dozen|hundred|thousand|[mb]illion|k|m)s?\b|[<>≠\u2212]",
    re.IGNORECASE,
)


def written(value: object) -> str:
    """A Python value as a person would write it down."""
    if hasattr(value, "tolist"):  # NumPy's
        value = value.tolist()
    if isinstance(value, set | frozenset):
        return written(sorted(map(written, value)))
    if isinstance(value, list | tuple):
        return ", ".join(map(written, value)) or "none"
    if isinstance(value, bytes):
        return value.decode("latin-1").replace("\0", "0")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read(form: Form, typed: object) -> str | None:
    """One spelling for all the ways to type the same answer. None, if it does not fit the form."""
    if typed is None or typed is ... or isinstance(typed, bool | dict):
        return None
    if isinstance(typed, set | frozenset) and form != "set":
        return None  # it has no order
    try:
        text = unicodedata.normalize("NFKC", written(typed)).strip().casefold()
    except (ValueError, RecursionError):  # thousands of digits, or a list that holds itself
        return None
    if len(text) > LONGEST:
        return None
    if form == "number":
        return _number(
            number_in(re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", text))
        )  # many write 3.5 as 3,5
    if form == "letters":
        return "".join(_items(re.sub("[\0·]", "0", re.sub("^b['\"]", "", text)))) or None
    items = _items(text)
    if form == "numbers":
        found = [_number(item) for item in items if item not in ("s", "second", "seconds")]
        return ", ".join(filter(None, found)) if found and all(found) else None
    if len(items) == 1 and re.fullmatch("[a-fi]+", items[0]):  # labels that are run together
        items = list(items[0])
    return ", ".join(sorted(set(items)) if form == "set" else items) or None


def is_clear(form: Form, typed: object) -> bool:
    """Whether it holds an answer and nothing else. If not, a right answer may be hidden in it."""
    if (text := read(form, typed)) is None:
        return False
    if _ITEM_NUMBER.match(written(typed)):
        return False
    items = text.split(", ")
    if form == "numbers":  # one number alone may be several, run together
        return len(items) > 1
    if form == "letters":
        return re.fullmatch("[a-f0]+", text) is not None
    is_of_one_sort = any(all(re.fullmatch(sort, item) for item in items) for sort in _SORTS_OF_ITEM)
    return form == "number" or text == "none" or is_of_one_sort


def number_in(typed: str) -> str:
    """The number, without words around it: "about 8 people" is 8. "8 or 9" is left as it is."""
    typed = re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", typed)
    found = re.fullmatch(r"([^\d-]*?)(-?(?:\d+(?:\.\d+)?|\.\d+)(?:e-?\d+)?)(\D*)", typed)
    if not found or _CHANGES_A_NUMBER.search(f"{found[1]} {found[3]}"):
        return typed
    return found[2]


def _number(text: str) -> str | None:
    return str(Fraction(text)) if re.fullmatch(_NUMBER, text) else None


def _items(text: str) -> list[str]:
    text = re.sub("[\u2010-\u2015]", "-", text)  # dashes, as a word processor writes them
    text = re.sub(r"\b(map|reduce|chunkserver)(?: task)?[\s_-]*(\d)", r"\1-\2", text)
    text = re.sub(r"(?<=\d)s\b", "", text)  # seconds
    words = re.split(r"[\s,;&()\[\]{}'\"`\u2018\u2019\u201c\u201d\u3001]+", text)
    words = [word.rstrip(".") for word in words]
    return [_SHORT_FOR.get(word, word) for word in words if word not in ("", "and")]
