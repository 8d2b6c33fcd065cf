"""Input of any size, for the benchmarks. The text is real: the speeches, over and over."""

import random
from itertools import cycle
from pathlib import Path

import mrlab


def text_file(folder: str | Path, megabytes: float) -> Path:
    path, room = Path(folder, f"text-{megabytes:g}.txt"), int(megabytes * 10**6)
    with path.open("wb") as file:
        for line in cycle([f"{line}\n".encode() for _, line in mrlab.datasets.speeches()]):
            room -= file.write(line)
            if room <= 0:
                break
    return path


def documents(folder: str | Path, megabytes: float) -> None:
    """Each paragraph of the speeches at most once, after its number and a tab."""
    room = int(megabytes * 10**6)
    with Path(folder, "documents.txt").open("w", encoding="utf-8") as file:
        for number, (_, line) in enumerate(mrlab.datasets.speeches()):
            if room > 0 and line.strip():
                room -= file.write(f"{number}\t{line}\n")


def customers_and_orders(folder: str | Path, megabytes: float) -> None:
    """Two made-up tables, with ten orders for each customer."""
    chance, customers = random.Random(0), int(megabytes * 3_400)
    with Path(folder, "customers.txt").open("w") as file:
        file.writelines(f"customer,c{n},city{chance.randrange(1000)}\n" for n in range(customers))
    with Path(folder, "orders.txt").open("w") as file:
        for n in range(10 * customers):
            file.write(f"order,o{n},c{chance.randrange(customers)},{chance.randrange(10**5)}\n")
