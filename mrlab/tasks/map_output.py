"""A map task's output: buffered by key, then partitioned, sorted, combined and spilled to disk."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress, islice
from operator import itemgetter
from typing import IO, Any

from mrlab import keys
from mrlab.contract import as_pair, combined_values, set_up
from mrlab.job import Job, partition_of
from mrlab.shipping.data import FIXED, Digest, as_emitted
from mrlab.tasks.disk_meter import DiskMeter, TooMuchOutput
from mrlab.tasks.notes import HEAVIEST_KEYS, VALUES_SHOWN, snapshot
from mrlab.tasks.orders import MapOrder, MapReport, Sent
from mrlab.tasks.site import NO_RECORD, Site
from mrlab.tasks.spills import KEY_BYTES, Entry, pickled, sorted_keys, weight, write_run

_LONGEST_BATCH = 8192
_NOTHING: Any = object()
_key = itemgetter(0)


class MapOutput:
    def __init__(
        self, job: Job, order: MapOrder, site: Site, report: MapReport, file: IO[bytes]
    ) -> None:
        self._job, self._order, self._site = job, order, site
        self._report, self._file = report, file
        self.buffer: dict[Any, list[Any]] = {}
        self._uncombined_bytes = 0
        self._meter = DiskMeter(site, site.folder, order.record_bytes, order.split.size)
        self._digest = Digest()  # by which a rerun shows that it gave the same pairs
        report.segments = [[] for _ in range(job.partitions)]
        report.emitted = [0] * job.partitions

    def collect(self, pairs: Iterator[Any]) -> None:
        """Take every pair, and spill whenever the buffer is full."""
        limit, batch, held = self._order.spill_bytes, 4, 0
        # Weighing each pair would cost more than the mapper does. One a batch is near enough.
        while (last := self._take(islice(pairs, batch))) is not _NOTHING:
            self._digest.write(b"%d" % self._site.gasp[0])  # and from the same records
            each, each_key = weight(last[1]), KEY_BYTES + weight(last[0])
            held += batch * each
            if held + len(self.buffer) * each_key >= limit:
                self._spill()
                held = 0
            batch = max(1, min(2 * batch, _LONGEST_BATCH, limit // (16 * (each + each_key))))
        self._spill()
        self._count()

    def _take(self, pairs: Iterator[Any]) -> Any:
        """The hot loop, which every pair goes through. Returns the last of them."""
        buffer, pair, fixed = self.buffer, _NOTHING, None
        try:
            for pair in pairs:
                if type(pair) is not tuple:
                    pair = as_pair(pair, "mapper")
                key, value = pair
                if value is not fixed:  # a word count's 1 is looked at only once
                    if type(value) in FIXED:
                        fixed = value
                    else:
                        value = as_emitted(value)
                values = buffer.get(key)  # quicker than a defaultdict
                if values is None:
                    buffer[key] = [value]
                else:
                    values.append(value)
        except (TypeError, ValueError) as error:
            if error.__traceback__ and not error.__traceback__.tb_next:  # not from the mapper
                keys.encode(as_pair(pair, "mapper")[0])  # these two say what is wrong
            raise
        return pair

    def _spill(self) -> None:
        site = self._site
        mapping, site.gasp[0] = (site.role, site.record, site.gasp[0]), NO_RECORD
        try:
            self._write_buffer()
        except TooMuchOutput:  # which is the mapper's doing
            site.role, site.record, site.gasp[0] = mapping
            raise
        site.role, site.record, site.gasp[0] = mapping
        self._meter.check_record()

    def _write_buffer(self) -> None:
        watched = self._watched_keys()
        if self._job.combiner:
            self._site.role = "spill"
            self._uncombined_bytes += len(pickled(self.buffer, self.buffer.values()))
        for partition, members in enumerate(self._partition()):
            if members:
                self._write(partition, members, watched)
        self.buffer.clear()

    def _partition(self) -> list[list[Any]]:
        """Ask about each distinct key once, however many pairs it has."""
        job, site = self._job, self._site
        site.role = "partitioner"
        members: list[list[Any]] = [[] for _ in range(job.partitions)]
        with suppress(TypeError, UnicodeError):
            if job.partitioner is None:
                for key, hashed in zip(self.buffer, keys.hash_texts(self.buffer), strict=True):
                    members[hashed % job.partitions].append(key)
                return members
        for key in self.buffer:
            site.record = key
            members[partition_of(job, key)].append(key)
        return members

    def _write(self, partition: int, members: list[Any], watched: set[Any]) -> None:
        self._site.role = "sort"
        members = sorted_keys(self._job, members)
        value_lists = list(map(self.buffer.__getitem__, members))
        entries = list(zip(members, value_lists, strict=True))
        self._report.emitted[partition] += sum(map(len, value_lists))
        notes = {key: self._note(key, partition) for key in watched.intersection(members)}
        self._digest.add((partition, members, value_lists))
        if self._order.retold:
            self._report.homes |= dict.fromkeys(members, partition)
        if self._job.combiner:
            entries = list(self._combined(entries))
            self._digest.add(entries)
        for key, values in compress(entries, map(notes.__contains__, map(_key, entries))):
            note = notes[key]
            note.sent += len(values)
            shown = values[: VALUES_SHOWN - len(note.values)]
            note.values += [snapshot(value, keep=False) for value in shown]
        self._site.role = "spill"
        self._report.segments[partition].append(write_run(self._file, entries, self._meter))

    def _combined(self, entries: list[Entry]) -> Iterator[Entry]:
        assert self._job.combiner
        site = self._site
        site.role, site.record = "combiner", None
        combiner = set_up(self._job.combiner)
        if whole_run := getattr(combiner, "_combine_run", None):  # a Streaming program
            yield from whole_run(entries)
            return
        for entry in entries:
            site.record = entry
            if values := combined_values(combiner, *entry):
                yield entry[0], values

    def _watched_keys(self) -> set[Any]:
        """The keys to follow for the pictures: those in the sample, and the heaviest."""
        sizes = zip(self.buffer, map(len, self.buffer.values()), strict=True)
        heaviest = dict(heapq.nlargest(HEAVIEST_KEYS, sizes, key=itemgetter(1)))
        sampled = (key for call in self._report.calls for key, _ in call.pairs)
        return {*heaviest, *sampled, *self._report.sent}

    def _note(self, key: Any, partition: int) -> Sent:
        note = self._report.sent.setdefault(key, Sent(partition))
        note.emitted += len(self.buffer[key])
        return note

    def _count(self) -> None:
        report = self._report
        report.checksum, emitted = self._digest.value, sum(report.emitted)
        spilled = sum(segment.records for region in report.segments for segment in region)
        size = self._uncombined_bytes if self._job.combiner else self._file.tell()
        report.counts |= {"map_output_records": emitted, "spilled_records": spilled}
        report.counts["map_output_bytes"] = size if emitted else 0
        if self._job.combiner:
            report.counts |= {"combine_input_records": emitted, "combine_output_records": spilled}
