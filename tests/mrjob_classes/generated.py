"""Random mrjob classes, whose output shows every type, order and grouping that they were given."""

import random
import runpy

from tests.mrjob_classes.inline import inline

TOP = """
import zlib
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import *
from mrjob.step import MRStep

def number(thing):
    return zlib.crc32(repr(thing).encode())

class Generated(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--spread", type=int, default=3)
"""
# Each is made from `n`, a number, and `w`, a short word.
KEYS = ["w", "n % 13", "(w, n % 2)", "[n % 3, [w]]", "None", "n % 3 + 0.5", "{'k': w}"]
KEYS += ["-(n % 12)", "w + 'é\\t\\n'", "''"]
# Equal to other keys, but written differently. With SORT_VALUES, docs/mrjob.md notes a difference.
TWINS = ["n % 3 / 2", "n % 2 == 0", "[n % 3, n % 3 * 1.0, str(n % 3), None][n % 4]"]
VALUES = ["n % 11", "w", "(n % 4, w)", "{n % 2: [w]}", "None", "n % 7 / 3"]
LAST = {"JSONProtocol", "JSONValueProtocol", "ReprProtocol", "ReprValueProtocol"}
WORDS = ["a", "b", "ab", "a b", "10", "9", "Z", "é", '"', "x\ty", ""]


def source_of(rng):
    internal = rng.choice(["JSON", "JSON", "JSON", "Repr", "Text", "JSONValue"]) + "Protocol"
    is_text = internal == "TextProtocol"
    output = rng.choice(["TextProtocol", "RawValueProtocol"] if is_text else sorted(LAST))
    lines = [f"INTERNAL_PROTOCOL = {internal}", f"OUTPUT_PROTOCOL = {output}"]
    lines += [f"SORT_VALUES = {rng.random() < 0.4}", "JOBCONF = {'course.year': 2014}"]

    def pair(given, sorted_next):
        key = rng.choice(KEYS if sorted_next else KEYS + TWINS)
        value = f"({given}, {rng.choice(VALUES)})"
        return f"w + str(n % 3), repr({value})" if is_text else f"{key}, {value}"

    def function(name, parameters, given):
        lines.extend(
            [
                f"def {name}(self{parameters}):",
                f"    given = repr(({given}, jobconf_from_env('course.year')))",
                "    self.calls = getattr(self, 'calls', 0) + 1",
                f"    self.increment_counter('calls', '{name}', len(given))",
                "    for i in range(1 + number(given) % 2):",
                "        n = number((given, i, self.calls))",
                "        w = 'wxyzab'[n % self.options.spread]",
                f"        yield {pair('number(given)', 'SORT_VALUES = True' in lines)}",
            ]
        )
        return f"self.{name}"

    steps = []
    for s in range(rng.randint(1, 3)):
        step = {}
        for role in rng.choice([["mapper"], ["reducer"], *[["mapper", "reducer"]] * 3]):
            given = "key, value" if role == "mapper" else "key, list(value)"
            for hook in ("", "_init", "_final"):
                if rng.random() < (0.3 if hook else 0.9):
                    parameters = "" if hook else ", key, value"
                    name = role + hook
                    step[name] = function(f"{name}_{s}", parameters, "0" if hook else given)
        step = step or {"mapper": function(f"mapper_{s}", ", key, value", "key, value")}
        if "reducer" in step and "Value" not in internal and rng.random() < 0.4:
            lines.append(f"def combiner_{s}(self, key, values):")
            lines.append("    yield from ((key, repr(v)) for v in values)")
            step["combiner"] = f"self.combiner_{s}"
        steps.append(f"MRStep({', '.join(f'{name}={f}' for name, f in step.items())})")
    inputs = ["RawValue", "Raw", *["BytesValue"] * ("mapper=" in steps[0])]
    lines.append(f"INPUT_PROTOCOL = {rng.choice(inputs)}Protocol")
    lines += ["def steps(self):", f"    return [{', '.join(steps)}]"]
    return TOP + "".join(f"    {line}\n" for line in lines)


def case(seed, folder):
    """A class, its options, its input file, and what the inline runner makes of them."""
    rng = random.Random(seed)
    script, data = folder / f"job{seed}.py", folder / f"input{seed}.csv"
    script.write_text(source_of(rng), "utf-8")
    lines = [word.encode() for word in rng.choices(WORDS, k=rng.randrange(14))]
    lines += [b"caf\xe9"] * rng.randint(0, 1)
    data.write_bytes(b"".join(line + rng.choice([b"\n", b"\r\n"]) for line in lines))
    cls = runpy.run_path(str(script))["Generated"]
    args = ["--spread", str(rng.randint(1, 6))] * rng.randint(0, 1)
    oracle = type("Generated", (cls,), {"mr_job_script": classmethod(lambda _: str(script))})
    return cls(args), data, inline(oracle, [data], args, one_task=True)
