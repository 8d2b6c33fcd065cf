"""The same five jobs, written for each system as its own users would write them.

Each module has a context manager, `started(folder)`, which starts the system on two cores and
gives a dict from workload to function. A function takes the input's path, and returns a dict.

    count, combined   each word's count, without and with a combiner
    index             each two-word phrase, with the ids of the documents that have it, in order
    join              each order's id, with its customer's city and its amount
    dicts             each customer's number of orders and their total, with dicts as the values
"""
