"""Lesson 2's exercises: map and reduce."""

from mrlab import Job, reference

from .checker import Mistake, exercise, expect


def _add(key, counts):
    yield key, sum(counts)


def _output(mapper, reducer, records):
    return reference.run(Job(mapper, reducer, partitions=1), records, splits=2)


@exercise(
    hints=[
        "The reducer adds up the values of each key. What do you want one total for?",
        "There is one total for each length, so the length is the key. Each word adds 1 to it.",
    ],
    solution="""
        def by_length(key, line):
            for word in line.split():
                yield len(word), 1
    """,
    mistakes=[
        Mistake(
            "That counts each word. Words of the same length have to meet, so what is the key?",
            swap=("len(word)", "word"),
        ),
        Mistake(
            "The length is your value, so lengths are being added up. Make it the key.",
            swap=("len(word), 1", "word, len(word)"),
        ),
        Mistake(
            "The key is right, but that adds up letters. Each word should count once.",
            swap=("len(word), 1", "len(word), len(word)"),
        ),
        Mistake(
            "The key is right. The reducer adds up the values, so they must be numbers.",
            swap=("len(word), 1", "len(word), word"),
        ),
        Mistake("That is the length of the whole line.", swap=("len(word)", "len(line)")),
        Mistake(
            "`return` ends the mapper at the first word. Use `yield`.", swap=("yield", "return")
        ),
    ],
    praise="A new key made it a new program, with the same reducer.",
)
def lengths(by_length):
    got = _output(by_length, _add, [(1, "can do for you"), (2, "ask what")])
    expect("For 'can do for you' and 'ask what', the output", got, [(2, 1), (3, 4), (4, 1)])


@exercise(
    hints=[
        "What could you do to `listen` and to `silent` that turns both into the same thing?",
        "`sorted(word)` gives a list of its letters in order. A key can be text or a tuple.",
    ],
    solution="""
        def by_letters(key, line):
            for word in line.split():
                yield "".join(sorted(word)), word


        def families(letters, words):
            different = sorted(set(words))
            if len(different) > 1:
                yield letters, different
    """,
    mistakes=[
        Mistake(
            'The idea is right. Turn the list into text, with `"".join(...)`, or into a tuple.',
            swap=('"".join(sorted(word))', "sorted(word)"),
        ),
        Mistake(
            "Each word has a key to itself, so no two meet. What do anagrams have in common?",
            swap=('"".join(sorted(word))', "word"),
        ),
        Mistake(
            "Anagrams are equally long, but so are other words. The key must say which letters.",
            swap=('"".join(sorted(word))', "len(word)"),
        ),
        Mistake(
            "A set forgets how often a letter occurs, so `sea` has met `ease`. Keep every letter.",
            swap=("sorted(word))", "sorted(set(word)))"),
        ),
        Mistake(
            "A set cannot be a key, and it forgets how often a letter occurs. Sort the letters.",
            swap=('"".join(sorted(word))', "set(word)"),
            sign="frozenset",
        ),
    ],
    praise="The key need not appear in the input at all. It is just a meeting place.",
)
def anagrams(by_letters, families):
    lines = ["listen to the silent sea", "ease on senate no"]
    got = sorted(words for _, words in _output(by_letters, families, enumerate(lines)))
    expect(f"For `{lines}`, the list of families", got, [["listen", "silent"], ["no", "on"]])


@exercise(
    hints=[
        "Cities of one state have to meet. The reducer sees only what the mapper emits, and it "
        "needs to know two things about each city.",
        "Let the value be a tuple. `max` compares tuples by their first part.",
    ],
    solution="""
        def by_state(key, city):
            yield city["state"], (city["population"], city["name"])


        def largest(state, cities):
            population, name = max(cities)
            yield state, name
    """,
    mistakes=[
        Mistake(
            "Those are last in the alphabet. `max` looks at a tuple's first part, so that must be "
            "the population.",
            swap=('city["population"], city["name"]', 'city["name"], city["name"]'),
        ),
        Mistake(
            "Those are the right populations. To name the city, send its name in the value too.",
            swap=("yield state, name", "yield state, population"),
        ),
        Mistake(
            "Those are the right cities. Emit just the name.",
            swap=("yield state, name", "yield state, (population, name)"),
        ),
        Mistake(
            "Each city has a reducer call to itself. Which cities have to be compared?",
            swap=('yield city["state"]', 'yield city["name"]'),
        ),
        Mistake(
            "Python can't tell which of two rows is greater. Give `max` a `key=`, or emit tuples.",
            swap=('(city["population"], city["name"])', "city"),
        ),
    ],
    praise="The key says who meets, and the value brings all that the reducer needs to know.",
)
def largest_city(by_state, largest):
    places = [
        ("Austin", "TX", 960),
        ("Toledo", "OH", 270),
        ("Houston", "TX", 2300),
        ("Columbus", "OH", 900),
        ("Waco", "TX", 140),
    ]
    rows = [{"name": name, "state": state, "population": n} for name, state, n in places]
    got = _output(by_state, largest, enumerate(rows))
    expect(f"For the cities `{places}`, the output", got, [("OH", "Columbus"), ("TX", "Houston")])


@exercise(
    hints=[
        "Which words have to meet this time?",
        "Words with the same count must meet, and each of them is one word.",
    ],
    solution="""
        def by_count(word, count):
            yield count, 1
    """,
    mistakes=[
        Mistake(
            "The word is still the key, so no two words meet. What should they be grouped by?",
            swap=("count, 1", "word, count"),
            sign="it is\n`[('ask'",
        ),
        Mistake(
            "The key is right, but a word that occurs twice is still only one word.",
            swap=("count, 1", "count, count"),
        ),
        Mistake(
            "The key is right. The reducer adds up the values, so they must be numbers.",
            swap=("count, 1", "count, word"),
        ),
    ],
    praise="One job's value became the next job's key. Most real programs are such chains.",
)
def counts_of_counts(by_count):
    counts = [("ask", 2), ("can", 2), ("do", 5), ("not", 1), ("you", 2)]
    expect(f"For `{counts}`, the output", _output(by_count, _add, counts), [(1, 1), (2, 3), (5, 1)])
