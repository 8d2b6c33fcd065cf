"""Lesson 0's exercises: a first job."""

import re
from collections import Counter

from .cases import for_all, generated, lines_from, some, totals_by
from .checker import Mistake, exercise, expect

PUNCTUATION = ".,;:!?\"'()-"


@exercise(
    hints=[
        "The reducer makes one total for each key. What do you want a total for?",
        "The key should be the word's first letter. In Python, that is `word[0]`.",
    ],
    solution="""
        def first_letters(key, line):
            for word in line.lower().split():
                yield word[0], 1
    """,
    mistakes=[
        Mistake("That counts whole words. Use just the first letter.", swap=("word[0]", "word")),
        Mistake("Those are second letters. Python counts from 0.", swap=("word[0]", "word[1]")),
        Mistake("That is the first letter of the line.", swap=("word[0]", "line[0]")),
        Mistake(
            "`key` is the number of the line that came in. Make a new key, from `word`.",
            swap=("word[0]", "key"),
        ),
    ],
    praise="You have written a MapReduce program. Choose the key, and you choose the question.",
)
def initials(first_letters):
    words = ["power", "people", "People", "to", "the", "That", "a", "I", "union", "zeal", "we", ""]

    @for_all(lines_from(words))
    def _(lines):
        wanted = Counter(re.findall(r"\b\w", " ".join(lines).lower()))
        expect("The output", totals_by(first_letters, enumerate(lines, 1)), dict(wanted))


def _speeches(chance, size):
    files = ["1801.txt", "1802.txt", "1961-Kennedy.txt", "1961-Eisenhower.txt", "a.txt"]
    words = ["peace", "peace", "Peace", "PEACE", "peaceful", "pea", "war", "in"]
    return [
        ((name, number), " ".join(some(chance, words, 3)))
        for name in chance.sample(files, chance.randint(1, 1 + size // 3))
        for number in range(1, chance.randint(2, 4))
    ]


@exercise(
    hints=[
        "The reducer adds up the 1s of each key. You want one total for each file.",
        "`key[0]` is the name of the file. Yield it with a 1 when the word is `peace`.",
    ],
    solution="""
        def peace_by_speech(key, line):
            for word in line.lower().split():
                if word == "peace":
                    yield key[0], 1
    """,
    mistakes=[
        Mistake(
            "That is one total for all the speeches. Make the file's name the key.",
            swap=("key[0], 1", "word, 1"),
        ),
        Mistake(
            "That is a total for each line. Leave the line's number out: use `key[0]`.",
            swap=("key[0], 1", "key, 1"),
        ),
        Mistake("Those are line numbers. The file's name is `key[0]`.", swap=("key[0]", "key[1]")),
    ],
    praise="For most words this mapper yields nothing. That is how a job filters its input.",
)
def peace(peace_by_speech):
    @for_all(generated(_speeches))
    def _(records):
        wanted = Counter(
            name for (name, _), line in records for _ in re.finditer(r"(?i)\bpeace\b", line)
        )
        totals = totals_by(peace_by_speech, records)
        expect("The output", {name: n for name, n in totals.items() if n}, dict(wanted))


@exercise(
    hints=[
        "`word.strip(PUNCTUATION)` gives the word without any of those marks at its ends.",
        "Strip the word first. Then yield it only if something is left.",
    ],
    solution="""
        def tidy_mapper(key, line):
            for word in line.lower().split():
                word = word.strip(PUNCTUATION)
                if word:
                    yield word, 1
    """,
    mistakes=[
        Mistake(
            "The punctuation is still there. `strip` gives a new string, so yield what it returns.",
            swap=("word = word.strip", "word.strip"),
        ),
        Mistake(
            "Nearly. Nothing is left of the dash, and that empty word is being counted.",
            swap=("if word:", "if True:"),
        ),
        Mistake(
            "A mark can stand before a word, too. `strip` works on both ends.",
            swap=("word.strip", "word.rstrip"),
        ),
        Mistake(
            "There are other marks too. `PUNCTUATION` has them all.",
            swap=("PUNCTUATION", '".,"'),
        ),
    ],
    praise="The code below tries it on the speeches.",
)
def tidy(tidy_mapper):
    words = ["peace", "Peace,", "war.", "-", "--", "...", "isn't", "well-fed", "U.S.", "a", "1776"]
    words += ['"peace!"', "(war).", "war?!", '("a', ""]
    words += [form.format(mark) for mark in PUNCTUATION for form in ("{}war", "war{}")]

    @for_all([*lines_from(words), words])
    def _(lines):
        wanted = Counter(re.findall(r"\w(?:\S*\w)?", " ".join(lines).lower()))
        expect("The output", totals_by(tidy_mapper, enumerate(lines, 1)), dict(wanted))
