from contextlib import contextmanager
from itertools import pairwise

import mrlab
from mrlab import Job


def words(key, line):
    for word in line.lower().split():
        yield word, 1


def total(word, counts):
    yield word, sum(counts)


def phrases(key, line):
    document, text = line.split("\t", 1)
    document = int(document)
    for phrase in set(map(" ".join, pairwise(text.lower().split()))):
        yield phrase, document


def postings(phrase, documents):
    yield phrase, sorted(documents)


def by_customer(key, line):
    row = line.split(",")
    if row[0] == "customer":
        yield row[1], ("customer", row[2])
    else:
        yield row[2], ("order", row[1], row[3])


def match(customer, rows):
    orders = []
    for row in rows:
        if row[0] == "customer":
            city = row[1]
        else:
            orders.append(row)
    for _, order, amount in orders:
        yield order, (city, amount)


def orders(key, line):
    row = line.split(",")
    if row[0] == "order":
        yield row[2], {"order": row[1], "amount": int(row[3])}


def spending(customer, orders):
    amounts = [order["amount"] for order in orders]
    yield customer, {"orders": len(amounts), "total": sum(amounts)}


JOBS = {
    "count": Job(words, total),
    "combined": Job(words, total, combiner=total),
    "index": Job(phrases, postings),
    "join": Job(by_customer, match),
    "dicts": Job(orders, spending),
}


@contextmanager
def started(folder):
    def runner(job):
        return lambda path: mrlab.run(job, mrlab.read_text(path), cluster=cluster).to_dict()

    with mrlab.Cluster(workers=2) as cluster:
        yield {name: runner(job) for name, job in JOBS.items()}
