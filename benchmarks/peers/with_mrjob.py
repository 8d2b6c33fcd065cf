"""mrjob runs this very file in each task, with the name of the job in its environment."""

import os
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

from mrjob.job import MRJob


class Count(MRJob):
    def mapper(self, _, line):
        for word in line.lower().split():
            yield word, 1

    def reducer(self, word, counts):
        yield word, sum(counts)


class Combined(Count):
    def combiner(self, word, counts):
        yield word, sum(counts)


class Index(MRJob):
    def mapper(self, _, line):
        document, text = line.split("\t", 1)
        document = int(document)
        for phrase in set(map(" ".join, pairwise(text.lower().split()))):
            yield phrase, document

    def reducer(self, phrase, documents):
        yield phrase, sorted(documents)


class Join(MRJob):
    def mapper(self, _, line):
        row = line.split(",")
        yield row[1 if row[0] == "customer" else 2], row

    def reducer(self, customer, rows):
        rows = list(rows)
        [city] = [row[2] for row in rows if row[0] == "customer"]
        for row in rows:
            if row[0] == "order":
                yield row[1], (city, row[3])


class Dicts(MRJob):
    def mapper(self, _, line):
        row = line.split(",")
        if row[0] == "order":
            yield row[2], {"order": row[1], "amount": int(row[3])}

    def reducer(self, customer, orders):
        amounts = [order["amount"] for order in orders]
        yield customer, {"orders": len(amounts), "total": sum(amounts)}


JOBS = {"count": Count, "combined": Combined, "index": Index, "join": Join, "dicts": Dicts}


def run(name, folder, path):
    options = f"-r local --num-cores 2 --no-conf --no-bootstrap-mrjob --cmdenv JOB={name}"
    job = JOBS[name]([*options.split(), "--local-tmp-dir", str(folder), str(path)])
    with job.make_runner() as runner:
        runner.run()
        return dict(job.parse_output(runner.cat_output()))


@contextmanager
def started(folder):
    yield {name: partial(run, name, folder) for name in JOBS}


if __name__ == "__main__":
    JOBS[os.environ["JOB"]].run()
