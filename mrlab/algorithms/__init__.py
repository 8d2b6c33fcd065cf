"""The classic MapReduce algorithms, written to be read.

Most names make a `Job`, for you to run: `mrlab.run(word_count(), data)`. The five that need
several runs are drivers, which take the data and return a `Chain` of their runs: `sort`, `tf_idf`,
`breadth_first`, `shortest_paths` and `pagerank`. Where there are several ways to do one thing,
`method=` picks one. Chapter numbers refer to Lin and Dyer, "Data-Intensive Text Processing with
MapReduce" (2010).
"""

from mrlab.algorithms.chain import Chain
from mrlab.algorithms.compression import compress, decompress
from mrlab.algorithms.cooccurrences import cooccurrence, relative_frequency
from mrlab.algorithms.counting import grep, word_count
from mrlab.algorithms.graphs import adjacency_lists, breadth_first, shortest_paths
from mrlab.algorithms.indexing import inverted_index, tf_idf
from mrlab.algorithms.joins import map_side_join, memory_join, reduce_side_join
from mrlab.algorithms.ranking import pagerank
from mrlab.algorithms.skew import salted, unsalt
from mrlab.algorithms.sorting import secondary_sort, sort
from mrlab.algorithms.summaries import mean, top_k

__all__ = [
    "Chain",
    "adjacency_lists",
    "breadth_first",
    "compress",
    "cooccurrence",
    "decompress",
    "grep",
    "inverted_index",
    "map_side_join",
    "mean",
    "memory_join",
    "pagerank",
    "reduce_side_join",
    "relative_frequency",
    "salted",
    "secondary_sort",
    "shortest_paths",
    "sort",
    "tf_idf",
    "top_k",
    "unsalt",
    "word_count",
]
