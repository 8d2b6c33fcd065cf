"""However a run is cut into blocks, it reads back whole, and no block is large."""

import io
import pickle
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from mrlab.mapreduce import spills
from mrlab.mapreduce.spills import SpillBlock, read_run, write_run

MOST_KEYS, MOST_PAIRS = 4, 10


@given(st.lists(st.lists(st.integers(1, 25), max_size=7), max_size=4))
def test_a_run_reads_back_whole_from_small_blocks(sizes):
    blocks = [
        SpillBlock([(b, k) for k in range(len(some))], [list(range(size)) for size in some])
        for b, some in enumerate(sizes)
    ]
    file = io.BytesIO()
    with patch.multiple(spills, BLOCK_KEYS=MOST_KEYS, BLOCK_BYTES=MOST_PAIRS * spills.weight(0)):
        segment = write_run(file, blocks)
    expected = [
        ((b, k), n)
        for b, some in enumerate(sizes)
        for k, size in enumerate(some)
        for n in range(size)
    ]
    assert [(key, n) for key, values in read_run(file, segment) for n in values] == expected
    assert segment.records == len(expected)
    file.seek(0)
    while file.tell() < segment.size:
        keys, values = pickle.load(file)
        assert 0 < len(keys) <= MOST_KEYS
        assert sum(map(len, values)) <= MOST_PAIRS
