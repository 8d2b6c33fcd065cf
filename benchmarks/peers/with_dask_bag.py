from contextlib import contextmanager
from itertools import pairwise
from operator import add, itemgetter

import dask.bag
from distributed import Client, LocalCluster


def lines(path):
    return dask.bag.read_text(f"{path}/*", blocksize="8MB")


def words(path):
    return lines(path).str.lower().str.split().flatten()


def count(path):
    pairs = words(path).map(lambda word: (word, 1))
    return dict(pairs.foldby(itemgetter(0), lambda n, pair: n + pair[1], 0, add, 0).compute())


def combined(path):
    return dict(words(path).frequencies().compute())


def phrases(line):
    document, text = line.split("\t", 1)
    document = int(document)
    return [(phrase, document) for phrase in set(map(" ".join, pairwise(text.lower().split())))]


def append(documents, pair):
    documents.append(pair[1])
    return documents


def index(path):
    pairs = lines(path).map(phrases).flatten()
    grouped = pairs.foldby(itemgetter(0), append, list, add, list)
    return dict(grouped.starmap(lambda phrase, documents: (phrase, sorted(documents))).compute())


def join(path):
    def rows(name):
        return dask.bag.read_text(f"{path}/{name}", blocksize="8MB").str.rstrip().str.split(",")

    customers = rows("customers.txt").repartition(npartitions=1)  # bag.join needs that
    joined = rows("orders.txt").join(customers, itemgetter(2), itemgetter(1))
    return dict(joined.starmap(lambda who, order: (order[1], (who[2], order[3]))).compute())


def spending(customer, orders):
    amounts = [order["amount"] for order in orders]
    return customer, {"orders": len(amounts), "total": sum(amounts)}


def dicts(path):
    rows = lines(path).str.split(",").filter(lambda row: row[0] == "order")
    pairs = rows.map(lambda row: (row[2], {"order": row[1], "amount": int(row[3])}))
    return dict(pairs.foldby(itemgetter(0), append, list, add, list).starmap(spending).compute())


@contextmanager
def started(folder):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster),
    ):
        yield {job.__name__: job for job in (count, combined, index, join, dicts)}
