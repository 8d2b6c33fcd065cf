"""The GFS paper's micro-benchmarks (§6.1) for 1 to 16 clients, in simulated MB a second."""

import argparse
import sys

from mrlab import gfs

PAPER = {"read": (10, 94), "write": (6.3, 35), "append": (6.0, 4.8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=256, help="for each client")
    options = parser.parse_args()
    for test, (one, sixteen) in PAPER.items():
        rates = gfs.throughput(test, clients=range(1, 17), megabytes=options.megabytes)
        print(f"{rates}\nThe paper measured {one} with one client, and {sixteen} with 16.\n")
        if any(rate.mb_a_second > rate.network_limit for rate in rates):
            sys.exit("A rate is above the network's limit.")


if __name__ == "__main__":
    main()
