"""The name that a student types: which variant it gives, and whether it is theirs."""

import hashlib
import re
from collections.abc import Collection, Iterable

from mrlab.grading.notebooks.variants import VARIANTS
from mrlab.grading.submissions.names import fold

# Unicode does not count these marks as accents, but people leave them out in the same way.
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})


def plain_name(name: str) -> str:
    """Without case, accents, punctuation, a notebook's ending, or an address from the @ on."""
    return fold(_without_ending(name)).translate(_STROKES)


def _without_ending(name: str) -> str:
    return name.partition("@")[0].strip().removesuffix(".ipynb")


def plain_names(names: Iterable[str]) -> set[str]:
    return set(map(plain_name, names)) - {""}


def is_among(typed: str, plain: Collection[str]) -> bool:
    """The family name may come first or last: Canvas calls Ada Lovelace lovelaceada."""
    name = plain_name(typed)
    words = [plain_name(word) for word in re.split(r"[\s,]+", _without_ending(typed))]
    turns = range(len(words)) if name.isalpha() else []
    return name in plain or any("".join(words[n:] + words[:n]) in plain for n in turns)


def variant_number(file: str, typed: str) -> int:
    """All the ways to type one name give one variant, so that nobody can pick a friend's.

    This must never change: a student and the grader may have different versions of mrlab.
    """
    name = plain_name(typed)
    if name.isalpha():
        name = min(name[n:] + name[:n] for n in range(len(name)))
    digest = hashlib.sha256(f"{file} {name}".encode(errors="replace")).digest()
    return int.from_bytes(digest) % VARIANTS
