"""Ways to answer without working anything out. Each gives the share of questions that it gets."""

from collections import Counter
from difflib import SequenceMatcher


def _commonest(values):
    return max(Counter(values).values()) / len(values)


def _by_size(question):
    """The choices from the smallest number, or the shortest text, up."""
    size = float if question.form == "number" else lambda choice: (len(choice), choice)
    return sorted(question.choices, key=size)


def _by_likeness(question):
    """The choices from the odd one out to the one that is most like the others."""

    def alike(a, b):
        if question.form == "number":
            return -abs(float(a) - float(b))
        parts = [list(x) if question.form == "letters" else x.split(", ") for x in (a, b)]
        return SequenceMatcher(None, *parts).ratio()

    return sorted(question.choices, key=lambda a: sum(alike(a, b) for b in question.choices))


def scores(questions):
    """Each has hindsight: it takes the answer or the place that is best for these questions."""
    return {
        "answer": _commonest([q.answer for q in questions]),
        "position": _commonest([q.choices.index(q.answer) for q in questions]),
        "size": _commonest([_by_size(q).index(q.answer) for q in questions]),
        "likeness": _commonest([_by_likeness(q).index(q.answer) for q in questions]),
    }
