"""The GFS paper's micro-benchmarks (§6.1) for 1 to 16 clients, in simulated MB a second."""

import argparse
import sys

from mrlab import gfs

PAPER = {"read": (10, 94), "write": (6.3, 35), "append": (6.0, 4.8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=256, help="for each client")
    parser.add_argument("--clients", type=int, nargs="+", default=range(1, 17))
    parser.add_argument("--congestion", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for test, (one, sixteen) in PAPER.items():
        rates = gfs.throughput(test, **vars(options))
        print(f"{rates}\nThe paper measured {one} with one client, and {sixteen} with 16.\n")
        if any(rate.mb_a_second > rate.network_limit for rate in rates):
            sys.exit("A rate is above the network's limit.")


if __name__ == "__main__":
    main()
