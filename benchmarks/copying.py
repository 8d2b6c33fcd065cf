"""Ten disguised copies in a class of 200: how many are found, and how many honest pairs listed?

The class is generated. Each honest student draws every function of assignment 1 alone, from the
ways in copying_answers.toml, where a few ways are far likelier than the rest. A third of them keep
close to the likeliest way. Each has habits that show in all their functions. The ten who copy
each pick an honest student at random, however plain that student's answers are.

The search was tuned on seeds from 1000 up. Report only on others.
"""

import argparse
import ast
import json
import random
import re
import sys
import textwrap
import time
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path

from mrlab.grading.copying.signs import find_signs
from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import parse_notebook, read_notebook
from mrlab.grading.scoring.rebuild import rebuild

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.assignments.handing_in import filled_in, solutions, source_of

NAME = "1-census-and-word-count"
WAYS = tomllib.loads(Path(__file__).with_name("copying_answers.toml").read_text("utf-8"))
SOLUTIONS = solutions(NAME)
LOOKS = ("renamed", "reformatted", "comments")
EVERYTHING = (*LOOKS, "reordered", "dead code")
# Each copy's disguises, and how many of the five questions it takes.
COPIES = [
    (("renamed",), 5),
    (("reformatted", "comments"), 5),
    (LOOKS, 5),
    ((*LOOKS, "reordered"), 5),
    ((*LOOKS, "dead code"), 5),
    (EVERYTHING, 5),
    (EVERYTHING, 5),
    (EVERYTHING, 4),
    (LOOKS, 3),
    (EVERYTHING, 3),
]
DEAD_CODE = [
    "unused = 0",
    "temp = []",
    "pass",
    "if False:\n    print('here')",
    "debug = False\nif debug:\n    print({0})",
    "assert {0} is not None",
    "str({0})",
    "for _ in range(0):\n    pass",
]


class Enrolled:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.plainness = chance.choice([1.0, 1.5, 3.0])
        self.names = {role: self.pick(names, 1) for role, names in WAYS["names"].items()}
        self.habits: dict[str, str] = {}
        self.spells_out_sums = chance.random() < 0.15
        self.names_each_pair = chance.random() < 0.05
        self.prints = chance.random() < 0.05
        self.comments = chance.choice([0, 0, 0.3, 0.9])

    def pick(self, ways: list[str], steepness: float) -> str:
        return self.chance.choices(ways, [(n + 1) ** -steepness for n in range(len(ways))])[0]

    def write(self, rule: str) -> str:
        # Whoever has solved a small problem once mostly solves it that way again.
        if rule not in self.habits or self.chance.random() < 0.1:
            steepness = self.plainness + 2 * (rule in ("state", "city", "people"))
            self.habits[rule] = self.pick(WAYS["rules"][rule], steepness).removesuffix("!")
        lines = []
        for line in self.habits[rule].split("\n"):
            filled = re.sub(r"<(\w+)>", lambda found: self.write(found[1]), line.lstrip())
            lines.append(textwrap.indent(filled, line[: len(line) - len(line.lstrip())]))
        return "\n".join(lines)

    def function(self, name: str, parameters: str) -> str:
        body = re.sub(r"\$(\w+)", lambda found: self.names[found[1]], self.write(name))
        if self.spells_out_sums:
            body = re.sub(r"(\S+) \+= ", r"\1 = \1 + ", body)
        if self.names_each_pair:
            body = re.sub(r"(?m)^( *)yield (?!from)(.*)", r"\1pair = \2\n\1yield pair", body)
        if self.prints and self.chance.random() < 0.4:
            body = f"print({parameters.partition(',')[0]})\n{body}"
        if self.chance.random() < self.comments:
            body = f"# {self.pick(WAYS['comments'][name], 1)}\n{body}"
        return f"def {name}({parameters}):\n{textwrap.indent(body, '    ')}\n"

    def answers(self) -> dict[str, str]:
        functions = re.compile(r"def (\w+)\((.*)\):\n(?:    .*\n)+")
        return {
            cell: functions.sub(lambda found: self.function(*found.groups()), code)
            for cell, code in SOLUTIONS.items()
        }


def disguised(code: str, disguises: tuple[str, ...], copier: Enrolled) -> str:
    chance = copier.chance
    if "renamed" in disguises:
        nodes = [n for f in ast.parse(code).body[:-1] for n in ast.walk(f)]
        names = {n.arg for n in nodes if isinstance(n, ast.arg)}
        names |= {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
        new = {
            name: f"{chance.choice(['my', 'the', 'cur'])}_{n}"
            for n, name in enumerate(sorted(names))
        }
        words = re.compile(r"""#.*|'[^'\n]*'|\.\w+|\w+=(?!=)|\w+""")
        code = words.sub(lambda found: new.get(found[0], found[0]), code)
    if "reformatted" not in disguises:
        return code
    tree = ast.parse(code)  # which drops the comments
    *functions, job = tree.body
    for function in functions:
        if "reordered" in disguises:
            swap_independent(function)
        if "dead code" in disguises and chance.random() < 0.6:
            dead = ast.parse(chance.choice(DEAD_CODE).format(function.args.args[0].arg)).body
            place = chance.randrange(len(function.body))
            function.body[place:place] = dead
    if "reordered" in disguises:
        functions.reverse()
    code = "\n\n".join(map(ast.unparse, [*functions, job])).replace("'", '"').replace("    ", "  ")
    return re.sub(
        r"(?m)^def (\w+).*",
        lambda found: f"{found[0]}\n  # {chance.choice(WAYS['comments'][found[1]])}",
        code,
    )


def swap_independent(function: ast.FunctionDef) -> None:
    def names(node: ast.AST, use: type = ast.expr_context) -> set[str]:
        return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}

    for node in ast.walk(function):
        body = node.body if isinstance(node, ast.stmt) and hasattr(node, "body") else []
        for n, (a, b) in enumerate(pairwise(list(body))):
            simple = all(isinstance(s, ast.Assign | ast.AugAssign) for s in (a, b))
            if simple and not (names(a, ast.Store) & names(b) or names(b, ast.Store) & names(a)):
                body[n : n + 2] = b, a
                break


def make_class(
    seed: int, size: int = 200
) -> tuple[dict[str, dict[str, str]], list[frozenset[str]]]:
    """Each student's answers, and the planted pairs in the order of COPIES."""
    chance = random.Random(seed)
    students = {f"student{n:03}": Enrolled(chance) for n in range(size)}
    answers = {name: student.answers() for name, student in students.items()}
    chosen = chance.sample(list(students), 2 * len(COPIES))
    planted = list(zip(chosen[::2], chosen[1::2], strict=True))
    for (author, copier), (disguises, questions) in zip(planted, COPIES, strict=True):
        for cell in chance.sample(list(SOLUTIONS), questions):
            answers[copier][cell] = disguised(answers[author][cell], disguises, students[copier])
    return answers, list(map(frozenset, planted))


def listed_pairs(answers: dict[str, dict[str, str]]) -> set[frozenset[str]]:
    source = read_notebook(source_of(NAME))
    assignment = from_source(source, source_of(NAME))
    own = {}
    for name, code in answers.items():
        notebook = parse_notebook(json.dumps(filled_in(NAME, code)).encode(), name)
        own[name] = rebuild(assignment, notebook).own
    signs = find_signs(assignment, own, rebuild(assignment, source).own)
    assert not signs.leaks, "nobody in this class has seen the source"
    return {frozenset(pair.students) for pair in signs.pairs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="how many classes")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--students", type=int, default=200)
    args = parser.parse_args()
    found_by_kind, found, honest = Counter(), [], []
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        answers, planted = make_class(seed, args.students)
        began = time.perf_counter()
        listed = listed_pairs(answers)
        found_by_kind.update(n for n, pair in enumerate(planted) if pair in listed)
        found.append(len(listed.intersection(planted)))
        honest.append(len(listed.difference(planted)))
        seconds = time.perf_counter() - began
        print(f"seed {seed}: {found[-1]} of 10 found, {honest[-1]} honest pairs, {seconds:.1f} s")
    for n, (disguises, questions) in enumerate(COPIES):
        print(
            f"{found_by_kind[n]:3} of {args.seeds}: {questions} questions, {', '.join(disguises)}"
        )
    print(f"found: {sum(found) / args.seeds:.1f} of 10 on average, and at least {min(found)}")
    print(f"honest pairs listed: {sum(honest) / args.seeds:.1f} on average, at most {max(honest)}")
    met = sum(f >= 9 and h <= 2 for f, h in zip(found, honest, strict=True))
    print(f"classes with nine found and at most two honest pairs: {met} of {args.seeds}")


if __name__ == "__main__":
    main()
