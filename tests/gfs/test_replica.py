import random
import zlib

import pytest

from mrlab.gfs.replica import Replica


@pytest.mark.parametrize("seed", range(5))
def test_checksums_kept_bit_by_bit_equal_those_computed_afresh(seed):
    chance, replica = random.Random(seed), Replica(1, block_size=8)
    for _ in range(60):
        replica.write(chance.randrange(replica.length + 12), chance.randbytes(chance.randrange(20)))
        blocks = [replica.data[n : n + 8] for n in range(0, replica.length, 8)]
        assert replica.checksums == [zlib.crc32(block) for block in blocks]


def test_damage_spoils_only_its_own_block():
    replica = Replica(1, block_size=8)
    replica.write(0, bytes(24))
    replica.data[9] = 1
    assert [replica.intact(start, 8) for start in (0, 8, 16)] == [True, False, True]
