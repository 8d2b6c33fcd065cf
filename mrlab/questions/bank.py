"""The list of kinds, and the drawing of one question."""

import numbers
from collections.abc import Callable
from typing import NamedTuple

from mrlab.display import short
from mrlab.errors import MrlabError, did_you_mean
from mrlab.questions.answers import written
from mrlab.questions.dice import Dice
from mrlab.questions.draft import WRONG_CHOICES, Draft, wrong_answers, wrong_choices
from mrlab.questions.question import Question
from mrlab.questions.topics import (
    all_together,
    census,
    combiners,
    failures,
    graphs,
    keeping_data,
    map_and_reduce,
    patterns,
    reads_and_writes,
    record_append,
    scheduling,
    shuffle,
)

MOST_TRIES = 1000
TRIES_FOR_A_PLACE = 8


class QuestionKind(NamedTuple):
    lesson: int
    title: str
    make: Callable[[Dice], Draft | None]  # None, if the dice gave a case that is not worth asking


_KINDS = {
    kind.make.__name__: kind
    for kind in [
        QuestionKind(1, "What does a desk write?", census.desk_total),
        QuestionKind(1, "When is the census done?", census.clerks_finish),
        QuestionKind(2, "What does the job write?", map_and_reduce.job_output),
        QuestionKind(2, "How many calls, and how many pairs?", map_and_reduce.calls_and_pairs),
        QuestionKind(3, "Which reducer gets each pair?", shuffle.which_reducer),
        QuestionKind(3, "What is in an output file?", shuffle.part_file),
        QuestionKind(4, "How many pairs cross the shuffle?", combiners.pairs_shuffled),
        QuestionKind(4, "Which combiners are safe?", combiners.safe_combiner),
        QuestionKind(4, "What does this combiner do to a mean?", combiners.combiner_result),
        QuestionKind(4, "How much does salt help?", combiners.salted_load),
        QuestionKind(5, "In which order do the values come?", patterns.secondary_sort),
        QuestionKind(5, "How big is the join?", patterns.join_rows),
        QuestionKind(5, "Pairs or stripes?", patterns.pairs_and_stripes),
        QuestionKind(6, "How far has the search got?", graphs.shortest_paths),
        QuestionKind(6, "What are the ranks after a round?", graphs.pagerank_round),
        QuestionKind(7, "Which tasks run again?", failures.tasks_rerun),
        QuestionKind(7, "When does the job end, if a worker dies?", failures.end_after_failure),
        QuestionKind(
            8, "When does the job end, with and without backups?", scheduling.backup_tasks
        ),
        QuestionKind(8, "When does the small job end?", scheduling.fair_shares),
        QuestionKind(9, "Which chunks does a read need?", reads_and_writes.chunks_read),
        QuestionKind(9, "Which replica is read?", reads_and_writes.replica_read),
        QuestionKind(9, "When is a new lease safe?", reads_and_writes.lease_wait),
        QuestionKind(10, "Where does each record land?", record_append.record_offsets),
        QuestionKind(10, "What does the replica hold?", record_append.replica_bytes),
        QuestionKind(10, "Defined, consistent or inconsistent?", record_append.regions),
        QuestionKind(11, "Which chunk is repaired first?", keeping_data.repair_order),
        QuestionKind(11, "Which reads fail their checksum?", keeping_data.checksum_blocks),
        QuestionKind(11, "What does a snapshot cost?", keeping_data.snapshot_copies),
        QuestionKind(12, "Whose line is it?", all_together.split_lines),
        QuestionKind(12, "What does this Streaming reducer print?", all_together.streaming_bug),
    ]
}


def kinds(*lessons: int) -> list[str]:
    """The names of the kinds for these lessons, or of all kinds, in the order of the course.

    >>> "pairs_shuffled" in kinds(3, 4)
    True
    """
    for lesson in lessons:
        if isinstance(lesson, bool) or lesson not in range(1, 13):
            raise MrlabError(
                f"There are questions on lessons 1 to 12, and {short(lesson)} is not one of them. "
                "Give each lesson as a number, with no quotes or list around it."
            )
    return [name for name, kind in _KINDS.items() if kind.lesson in lessons or not lessons]


def checked_kind(kind: object) -> str:
    if not isinstance(kind, str) or kind not in _KINDS:
        raise MrlabError(
            f"No kind of question is called {short(kind)}.{did_you_mean(kind, _KINDS)} "
            "mrlab.questions.kinds() lists them."
        )
    return kind


def draw(kind: str, seed: int | str) -> Question:
    """One question of this kind. `seed` is a whole number or any text; 7 and "7" are one seed.

    >>> question = draw("pairs_shuffled", 1)
    >>> question.is_right(question.answer), len(question.choices)
    (True, 4)
    """
    checked_kind(kind)
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral | str):
        raise MrlabError(f"The seed must be a whole number or text, but it is {short(seed)}.")
    dice = Dice(f"{kind} {seed}")
    draft, wrong = _draft_and_wrong_choices(kind, dice)
    mistakes = wrong_answers(draft)
    return Question(
        kind=kind,
        seed=seed,
        lesson=_KINDS[kind].lesson,
        title=_KINDS[kind].title,
        text="\n\n".join(draft.text),
        answer=written(draft.answer),
        choices=tuple(dice.shuffled([written(draft.answer), *wrong])),
        explanation="\n\n".join(draft.explanation),
        why_not={choice: mistakes[choice] for choice in wrong},
        form=draft.form,
        source=draft.source,
        caption=draft.caption,
        _mistakes=mistakes,
    )


def _draft_and_wrong_choices(kind: str, dice: Dice) -> tuple[Draft, list[str]]:
    """An answer that was mostly the middle number, or the longest list, could be guessed.

    So its place among the choices, by size, is drawn first. Then drafts are made until one fits.
    """
    drafts = filter(None, (_KINDS[kind].make(dice) for _ in range(MOST_TRIES)))
    for tries, draft in enumerate(drafts):
        if tries % TRIES_FOR_A_PLACE == 0:
            place = dice.between(0, WRONG_CHOICES)
        if wrong := wrong_choices(draft, place, dice):
            return draft, wrong
    raise MrlabError(f"This seed gave no {kind} question. Use another seed.")
