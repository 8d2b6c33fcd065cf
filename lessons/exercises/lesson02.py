"""Lesson 2's exercises: map and reduce."""

from collections import Counter
from itertools import combinations_with_replacement
from string import ascii_lowercase

from mrlab import Job, reference

from .cases import for_all, generated, lines_from, some, totals_by
from .checker import Mistake, exercise, expect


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
    words = ["a", "do", "can", "for", "you", "ask", "what", "country", "government", "w" * 21, ""]

    @for_all(lines_from(words))
    def _(lines):
        wanted = Counter(map(len, " ".join(lines).split()))
        expect("The output", totals_by(by_length, enumerate(lines, 1)), dict(wanted))


_NEAR_ANAGRAMS = [
    "listen", "silent", "enlist", "no", "on", "noon", "sea", "ease", "see", "dad", "add", "ada",
    "seen", "sense", "needs", "dense", "sends", "bad", "cab", "abc", "bob", "boo", "conversation",
    "conservation", "conversations", "conservationist", "conservations",
]  # fmt: skip


def _all_short_words():
    """Any sum, product or other digest of the letters gives two of these the same key."""
    pairs = combinations_with_replacement(ascii_lowercase, 2)
    longer = (combinations_with_replacement("abcdefgh", n) for n in (3, 4))
    return ["".join(letters) for group in (pairs, *longer) for letters in group]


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
            "A set forgets how often a letter occurs, so `sea` meets `ease`. Keep every letter.",
            swap=("sorted(word))", "sorted(set(word)))"),
        ),
        Mistake(
            "A set cannot be a key, and it forgets how often a letter occurs. Sort the letters.",
            swap=('"".join(sorted(word))', "set(word)"),
        ),
        Mistake(
            "Different letters can add up to the same number. The key must say which letters.",
            swap=('"".join(sorted(word))', "sum(map(ord, word))"),
        ),
    ],
    praise="The key need not appear in the input at all. It is just a meeting place.",
)
def anagrams(by_letters, families):
    @for_all([*lines_from(_NEAR_ANAGRAMS), _NEAR_ANAGRAMS, _all_short_words()])
    def _(lines):
        by_counts = {}
        for word in " ".join(lines).split():
            by_counts.setdefault(frozenset(Counter(word).items()), set()).add(word)
        wanted = sorted(sorted(family) for family in by_counts.values() if len(family) > 1)
        got = sorted(sorted(words) for _, words in _output(by_letters, families, enumerate(lines)))
        expect("The list of families", got, wanted)


def _cities(chance, size):
    names = ["Salem", "Austin", "Waco", "Toledo", "El Paso", "Winston-Salem"]
    places = [(name, state) for name in names for state in ["OH", "OR", "TX"][: 1 + size // 4]]
    people = [1, 9, 85, 140, 960, 961, 2_300, 10_500, 8_800_000]
    return [
        {"name": name, "state": state, "population": chance.choice(people)}
        for name, state in some(chance, places, 2 + size)  # a state can have two of one name
    ]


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
            code="""
                def by_state(key, city):
                    yield city["state"], city

                def largest(state, cities):
                    yield state, max(cities)["name"]
            """,
        ),
    ],
    praise="The key says who meets, and the value brings all that the reducer needs to know.",
)
def largest_city(by_state, largest):
    @for_all(generated(_cities, 200))
    def _(cities):
        got, wanted = _output(by_state, largest, enumerate(cities, 1)), []
        for state in sorted({city["state"] for city in cities}):
            own = [city for city in cities if city["state"] == state]
            most = max(city["population"] for city in own)
            tied = [(state, city["name"]) for city in own if city["population"] == most]
            wanted.append(next((pair for pair in tied if pair in got), tied[0]))  # any will do
        expect("The output", got, wanted)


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
        ),
        Mistake(
            "The word is still the key, so each word makes a total of its own. Which should meet?",
            swap=("count, 1", "word, 1"),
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
    def records(chance, size):
        words = chance.sample(_NEAR_ANAGRAMS, size)
        return list(
            zip(words, some(chance, [1, 1, 2, 2, 3, 10, 12, 5_000], size, size), strict=True)
        )

    @for_all(generated(records))
    def _(records):
        expect("The output", totals_by(by_count, records), dict(Counter(n for _, n in records)))
