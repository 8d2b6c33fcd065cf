"""A GFS file as input. There is a split for each chunk, which knows where its replicas are.

The file system is simulated in this process, so the bytes are read here and travel in the splits.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from mrlab.contract import Pair
from mrlab.display import plural
from mrlab.errors import InputError, MrlabError
from mrlab.gfs import Chunk, Client, File, framing
from mrlab.inputs.gfs_split import GfsSplit
from mrlab.inputs.memory import MemorySource, fingerprint_of
from mrlab.inputs.source import Source, Split, even_shares, split_count
from mrlab.outputs.folder import SUCCESS, part_names
from mrlab.outputs.lines import decode_pair


def host_of(chunkserver: str) -> str:
    """Worker i and chunkserver i share a machine, as they did at Google."""
    return chunkserver.replace("chunkserver", "worker")


class _Record(NamedTuple):
    chunk: tuple[str, int]  # the file and the chunk that it starts in
    noun: str
    pair: Pair


class GfsSource(Source):
    """Lines of text; or a `RecordWriter`'s records, each once; or an earlier job's pairs."""

    def __init__(self, file: File) -> None:
        self.name, self._fs = f"{file.path} in GFS", file.fs
        client = file.fs.client()
        try:
            paths, is_output = _find(client, file.path)
            self._records = [r for path in paths for r in self._read(client, path, is_output)]
        except MrlabError as error:
            raise InputError(f"{self.name} cannot be read: {error}") from None

    def split(self, count: int | None = None) -> list[Split]:
        records = self._records
        if count is None:
            shares = [list(share) for _, share in groupby(records, lambda record: record.chunk)]
        else:
            shares = [records[a:b] for a, b in even_shares(len(records), split_count(count, 0))]
        paths = {record.chunk[0] for record in records}
        chunks = {path: self._fs.chunks(path) for path in paths}
        return [self._split(share, chunks) for share in shares or [[]]]

    def fingerprint(self) -> str:
        return fingerprint_of(record.pair for record in self._records)

    def _split(self, share: list[_Record], chunks: Mapping[str, list[Chunk]]) -> Split:
        whole = MemorySource([record.pair for record in share]).snapshot(0, len(share))
        if not share:
            return whole
        (path, index), noun = share[0].chunk, share[0].noun
        label = f"{path}, chunk {index}: {plural(len(share), noun)}"
        servers = chunks[path][index].replicas.keys()
        hosts = tuple(map(host_of, servers))
        racks = tuple(rack for rack, members in self._fs.racks.items() if servers & members)
        return GfsSplit(
            label, whole.records, whole.size, noun, whole.snapshot, hosts, racks, self._fs
        )

    def _read(self, client: Client, path: str, is_output: bool) -> Iterator[_Record]:
        data = client.read(path)
        framed = [
            (piece.start, piece.data) for piece in framing.scan(data) if piece.kind == "record"
        ]
        noun = "pair" if is_output else "record" if framed else "line"
        for number, (offset, raw) in enumerate(framed or _lines(data), 1):
            try:
                text = raw.decode().removesuffix("\n").removesuffix("\r")
            except UnicodeError:
                raise InputError(
                    f"{noun} {number} of {path} is not UTF-8 text. Write it with text.encode(), or "
                    "read the bytes with a GFS client and pass the job a list."
                ) from None
            pair = decode_pair(text) if is_output else ((path, number), text)
            yield _Record((path, offset // self._fs.chunk_size), noun, pair)


def _find(client: Client, path: str) -> tuple[list[str], bool]:
    """The files to read at or under `path`, and whether they are a job's output."""
    paths, folder = client.list(path), path.rstrip("/")
    if not paths:
        raise InputError("there is no such file. fs.client().list() shows what there is.")
    if paths == [path]:
        return paths, False
    names = [inside.removeprefix(f"{folder}/") for inside in paths]
    if SUCCESS not in names and any(re.fullmatch(r"part-\d{5,}", name) for name in names):
        raise InputError(
            f"the job that wrote it did not finish: there is no {SUCCESS} file, so pairs may be "
            "missing. Wait for it, or delete the folder and run the job again."
        )
    if SUCCESS in names and (marker := client.read(f"{folder}/{SUCCESS}")):
        wanted = part_names(marker, folder)
        if missing := set(wanted) - set(names):
            raise InputError(f"{min(missing)} is missing. Run the job that wrote it again.")
    else:
        wanted = [name for name in names if not _is_hidden(name)]
    return [f"{folder}/{name}" for name in wanted], SUCCESS in names


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset. Zeros are the padding and holes that record append leaves."""
    for line in re.finditer(rb"[^\0\n]+\n?|\n", data):
        yield line.start(), line[0]


def _is_hidden(name: str) -> bool:
    return name.startswith("_") or "/_" in name or name.endswith(".checkpoints")
