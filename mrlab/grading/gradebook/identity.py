"""The name that a student types: which variant it gives, and whether it is theirs."""

import hashlib
import re
from collections.abc import Collection, Iterable

from mrlab.grading.notebooks.variants import VARIANTS
from mrlab.grading.submissions.names import fold


def plain_name(name: str) -> str:
    """Without case, accents, punctuation, or the part of an email address from the @ on."""
    return fold(name.partition("@")[0])


def plain_names(names: Iterable[str]) -> set[str]:
    return set(map(plain_name, names)) - {""}


def is_among(typed: str, plain: Collection[str]) -> bool:
    """The family name may come first or last: Canvas calls Ada Lovelace lovelaceada."""
    name = plain_name(typed)
    words = [fold(word) for word in re.split(r"[\s,]+", typed.partition("@")[0])]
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
