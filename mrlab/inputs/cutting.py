"""Sharing blocks out into splits of about equal size, between records.

A *place* is a point at which the input may be cut: place n has n records before it. A compressed
file can only be read from its start, so it counts as one record however many it holds.
"""

import zlib
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

from mrlab.inputs.scan import Block

# A cut moves up to this fraction of a split to reach a block's edge. Small files then stay whole,
# and a large input is cut without being read again.
SLACK = 0.05


def cut(blocks: list[Block], count: int) -> list[list[Block]]:
    """`count` runs of blocks, each with at least one record; fewer if the records are too few."""
    cutter = _Cutter(blocks)
    count = min(count, cutter.places[-1])
    if count <= 1:
        return [blocks]
    share = cutter.offsets[-1] / count
    places = [0]
    for i in range(1, count):
        ideal = cutter.place_near(i * share, SLACK * share)
        leaving_enough = cutter.places[-1] - (count - i)
        places.append(min(max(ideal, places[-1] + 1), leaving_enough))
    return [cutter.between(*ends) for ends in pairwise([*places, cutter.places[-1]])]


class _Cutter:
    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        # The bytes and the places that come before each block.
        self.offsets = list(accumulate((block.size for block in blocks), initial=0))
        self.places = list(accumulate(map(self._places_in, range(len(blocks))), initial=0))
        self._loaded: tuple[int, bytes, list[int]] = (-1, b"", [])

    def place_near(self, offset: float, slack: float) -> int:
        index = bisect_right(self.offsets, offset) - 1
        if self.blocks[index].origin.file.compression:
            place = self.places[index + 1]
            before, after = (self.offsets[self._block_at(p)] for p in (place - 1, place))
            return place - (offset - before < after - offset)
        edge = _nearest(self.offsets, offset)
        if abs(self.offsets[edge] - offset) <= slack:
            return self.places[edge]
        return self.places[index] + _nearest(self._load(index)[1], offset - self.offsets[index])

    def between(self, first: int, last: int) -> list[Block]:
        """The blocks from one place to another, with those at the ends trimmed to fit."""
        run = []
        for index in range(self._block_at(first), len(self.blocks)):
            block, before = self.blocks[index], self.places[index]
            if before >= last and self.places[index + 1] > before:
                break
            if first <= before and self.places[index + 1] <= last:
                run.append(block)
            else:
                run.append(self._trim(index, max(first - before, 0), last - before))
        return run

    def _places_in(self, index: int) -> int:
        block = self.blocks[index]
        if not block.origin.file.compression:
            return block.records
        return int(index == 0 or self.blocks[index - 1].origin is not block.origin)

    def _block_at(self, place: int) -> int:
        return bisect_right(self.places, place) - 1

    def _trim(self, index: int, first: int, last: int) -> Block:
        block = self.blocks[index]
        data, starts = self._load(index)
        last = min(last, block.records)
        kept, count = data[starts[first] : starts[last]], block.origin.format.count
        return block._replace(
            start=block.start + starts[first],
            size=len(kept),
            line=block.line + count(data[: starts[first]]),
            lines=count(kept),
            records=last - first,
            checksum=zlib.crc32(kept),
        )

    def _load(self, index: int) -> tuple[bytes, list[int]]:
        """A block's bytes, and the offset of each place in it. Only the latest is kept."""
        if self._loaded[0] != index:
            block = self.blocks[index]
            format = block.origin.format
            with block.origin.file.open(format.encoding, block.start) as stream:
                data = block.verified(stream)
            self._loaded = index, data, [*format.starts(data), len(data)]
        return self._loaded[1:]


def _nearest(ascending: list[int], target: float) -> int:
    after = min(bisect_left(ascending, target), len(ascending) - 1)
    return min(max(after - 1, 0), after, key=lambda index: abs(ascending[index] - target))
