"""The words on a card: a key or a value made short, yet still told apart from the others."""

import re
from collections import defaultdict
from functools import lru_cache

from mrlab.drawing.svg import fit, text_width

TYPE = 12  # the size of the letters
Peers = tuple[str, ...]  # what the other cards of its kind say

_STRING = r"""b?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_WORD = r"(?!None|True|False|inf\b|nan\b)[^\W\d]"
_PLAIN_STRING = re.compile(rf"""(['"])({_WORD}.*?(?<! ))(\1|(?<=\.\.\.))""")
_PLAIN_ITEM = re.compile(rf"'({_WORD}[\w .-]*(?<! )|\*)'")


def mono_width(text: str) -> float:
    return text_width(text, TYPE)


@lru_cache(maxsize=4096)
def bare(text: str) -> str:
    """A `repr` without the quotes, brackets and digits that say nothing. Its tooltip has them."""
    if plain := _PLAIN_STRING.fullmatch(text):
        return plain[2]
    if text.startswith("(") and text.endswith(")") and ", " in text:
        text = text[1:-1]
    return re.sub(rf"{_STRING}|(?<![\w.])\d+\.\d{{5,}}(?![\w.])", _brief_item, text)


def _brief_item(found: re.Match[str]) -> str:
    if found[0][0].isdigit():
        whole = len(found[0].partition(".")[0])
        return repr(float(f"{float(found[0]):.{max(4, whole + 2)}g}"))
    plain = _PLAIN_ITEM.fullmatch(found[0])
    return plain[1] if plain else found[0]


def without_names(row: str) -> str:
    """The values of a dict, in its order."""
    if not row.startswith("{'"):
        return bare(row)
    return ", ".join(map(bare, re.split(r"(?:^\{|, )'\w+': ", row.removesuffix("}"))[1:]))


def wrap(words: str, width: float, lines: int, peers: Peers) -> list[str]:
    """One line, or two. It breaks only at a space."""
    if mono_width(words) <= width:
        return [words] if words else []
    starts = (words[: space.start()] for space in re.finditer(" ", words))
    head = max((start for start in starts if mono_width(start) <= width), default="")
    if lines == 1 or not head:
        return [_cut(words, width, peers)]
    rests = tuple(peer[len(head) + 1 :] for peer in peers if peer.startswith(head + " "))
    return [head, _cut(words[len(head) + 1 :], width, rests)]


def _cut(words: str, width: float, peers: Peers) -> str:
    return _cuts(peers, width).get(words) or fit(words, width, TYPE)


@lru_cache(maxsize=256)
def _cuts(texts: Peers, width: float, *, indent: str = "") -> dict[str, str]:
    """Each text, cut to `width`. Those that would then be alike give up what they start with."""
    alike = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[fit(indent + text, width, TYPE)].append(text)
    cuts = {text: cut for cut, group in alike.items() for text in group}
    for group in (group for group in alike.values() if len(group) > 1):
        room = int(width / mono_width(" "))
        start = indent or group[0][: room // 3] + "…"
        if skipped := _shared(group, room - len(start)):
            rests = _cuts(tuple(text[skipped:] for text in group), width, indent=start)
            cuts |= {text: rests[text[skipped:]] for text in group}
    return cuts


def _shared(texts: list[str], room: int) -> int:
    """How much of their common start to leave out: whole words, if the difference then shows."""
    first, last = min(texts), max(texts)
    same = next(
        (n for n, pair in enumerate(zip(first, last, strict=False)) if len(set(pair)) > 1),
        len(first),
    )
    word = len(re.sub(r"\w*$", "", first[:same]))
    return word if word and same - word < room - 1 else max(0, same - max(0, room - 2) // 2)
