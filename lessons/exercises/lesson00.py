"""Lesson 0's exercises: a first job."""

from mrlab import Job, reference

from .checker import Mistake, exercise, expect

PUNCTUATION = ".,;:!?\"'()-"


def _add(key, counts):
    yield key, sum(counts)


def _counts(mapper, line):
    return dict(reference.run(Job(mapper, _add, partitions=1), [(1, line)]))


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
    line = "power to the people today"
    expect(f"For '{line}', the output", _counts(first_letters, line), {"p": 2, "t": 3})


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
    records = [
        (("a.txt", 1), "peace in peace"),
        (("a.txt", 2), "Peace"),
        (("b.txt", 1), "no peace"),
    ]
    got = dict(reference.run(Job(peace_by_speech, _add, partitions=1), records))
    expect(f"For the records `{records}`, the output", got, {"a.txt": 3, "b.txt": 1})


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
            "There are other marks too. `PUNCTUATION` has them all.",
            swap=("PUNCTUATION", '".,"'),
            sign="'(peace)'",
        ),
    ],
    praise="To try it on the speeches, put `tidy_mapper` in place of `mapper` in the big job.",
)
def tidy(tidy_mapper):
    line = "Peace, peace - (peace) isn't war."
    expect(
        f"For `{line}` the output", _counts(tidy_mapper, line), {"isn't": 1, "peace": 3, "war": 1}
    )
