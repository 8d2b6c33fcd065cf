"""Check 200 seeds of each kind of question against a calculation from its text, and try guessing.

The columns are the share of questions won by always giving the commonest answer, the commonest
position among the choices, the commonest place by size (the longest, a middle number, and so on),
and the commonest place by likeness (the odd one out, the one most like the others, and so on).
With four choices and 200 seeds, blind luck with the same hindsight wins about 28%.
"""

import argparse
import hashlib
import sys
import time
from pathlib import Path

from mrlab.questions import draw, kinds

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.questions import by_hand, guessing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=kinds())
    parser.add_argument("--seeds", type=int, default=200)
    options, failures, digest = parser.parse_args(), 0, hashlib.sha256()
    print(f"{'kind':18} agree  texts  answer  position  size  likeness  ms a draw")
    for kind in options.kinds:
        start = time.process_time()
        questions = [draw(kind, seed) for seed in range(options.seeds)]
        milliseconds = 1000 * (time.process_time() - start) / options.seeds
        work_out = getattr(by_hand, kind)
        wrong = [q.seed for q in questions if not q.is_right(work_out(q.text))]
        failures += len(wrong)
        digest.update(
            repr([(q.text, q.answer, q.choices, q.explanation) for q in questions]).encode()
        )
        guesses = "{answer:7.1%} {position:9.1%} {size:5.0%} {likeness:9.0%}"
        print(
            f"{kind:18} {len(questions) - len(wrong):5} {len({q.text for q in questions}):6}",
            guesses.format(**guessing.scores(questions)),
            f"{milliseconds:10.0f}" + f"  differs at seeds {wrong[:8]}" * bool(wrong),
            flush=True,
        )
    print(f"{failures} answers differ. All the questions hash to {digest.hexdigest()[:16]}.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
