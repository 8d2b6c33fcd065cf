"""The little Markdown that questions use."""

from collections.abc import Iterable, Sequence

from mrlab.questions.answers import written


def table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(written, line))} |" for line in lines)


def python(code: str) -> str:
    return f"```python\n{code.strip()}\n```"


def added(numbers: Iterable[float]) -> str:
    """The working of a sum: 3 + 4 = 7."""
    terms = list(numbers)
    total = written(sum(terms))
    return f"{' + '.join(map(written, terms))} = {total}" if len(terms) > 1 else total
