import os
import sys
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from operator import add

from pyspark import SparkConf, SparkContext


def ones(spark, path):
    words = spark.textFile(str(path)).flatMap(lambda line: line.lower().split())
    return words.map(lambda word: (word, 1))


def count(spark, path):
    return ones(spark, path).groupByKey().mapValues(sum).collectAsMap()


def combined(spark, path):
    return ones(spark, path).reduceByKey(add).collectAsMap()


def index(spark, path):
    def phrases(line):
        document, text = line.split("\t", 1)
        document = int(document)
        return [(p, document) for p in set(map(" ".join, pairwise(text.lower().split())))]

    return spark.textFile(str(path)).flatMap(phrases).groupByKey().mapValues(sorted).collectAsMap()


def join(spark, path):
    def rows(name):
        return spark.textFile(f"{path}/{name}").map(lambda line: line.split(","))

    customers = rows("customers.txt").map(lambda row: (row[1], row[2]))
    orders = rows("orders.txt").map(lambda row: (row[2], (row[1], row[3])))
    joined = orders.join(customers).values()
    return joined.map(lambda both: (both[0][0], (both[1], both[0][1]))).collectAsMap()


def dicts(spark, path):
    def spending(orders):
        amounts = [order["amount"] for order in orders]
        return {"orders": len(amounts), "total": sum(amounts)}

    rows = spark.textFile(str(path)).map(lambda line: line.split(","))
    orders = rows.filter(lambda row: row[0] == "order")
    pairs = orders.map(lambda row: (row[2], {"order": row[1], "amount": int(row[3])}))
    return pairs.groupByKey().mapValues(spending).collectAsMap()


@contextmanager
def started(folder):
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.log.level": "ERROR",
    }
    with SparkContext("local[2]", "peers", conf=SparkConf().setAll(settings.items())) as spark:
        yield {job.__name__: partial(job, spark) for job in (count, combined, index, join, dicts)}
