"""One input file, wherever it is and however it is packed, as a stream of bytes."""

import codecs
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from importlib import import_module
from typing import Any, BinaryIO

from mrlab.errors import InputError

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
HTTP_SECONDS = 60  # how long a silent web server is waited for


def is_url(path: str) -> bool:
    return "://" in path


def is_web(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def is_wide(encoding: str) -> bool:
    """Whether a line break takes several bytes in this encoding, as it does in UTF-16."""
    return "\n".encode(encoding) != b"\n"


@dataclass(frozen=True)
class InputFile:
    path: str  # absolute, or a URL
    name: str  # what keys and messages call it

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(os.path.splitext(self.name)[1].lower())

    @property
    def extension(self) -> str:
        """The extension that tells the format: ".csv" for "SALES.CSV.gz"."""
        name = os.path.splitext(self.name)[0] if self.compression else self.name
        return os.path.splitext(name)[1].lower()

    def size(self) -> int | None:
        """Its size on disk; None for a URL."""
        with self._explaining():
            return None if is_url(self.path) else os.path.getsize(self.path)

    def stamp(self) -> object:
        """Something that stays equal for as long as the file is certain to be unchanged."""
        if not is_url(self.path):
            with self._explaining():
                status = os.stat(self.path)
            # File times are coarse, so a file written a moment ago could change again unseen.
            if time.time() - status.st_mtime > 2:
                return status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return object()

    @contextmanager
    def open(self, encoding: str = "utf-8", start: int = 0) -> Iterator[BinaryIO]:
        """The unpacked bytes from offset `start` on. A wide encoding comes as UTF-8."""
        direct = not self.compression and not is_wide(encoding)
        with self._explaining(), ExitStack() as stack:
            stream = self._open_at(start if direct else 0, stack)
            if self.compression:
                stream = stack.enter_context(import_module(self.compression).open(stream))
            if is_wide(encoding):
                stream = _AsUtf8(_decoded(stream, encoding, self.name))
            if not direct:
                skip(stream, start)
            yield stream

    def _open_at(self, start: int, stack: ExitStack) -> Any:
        if is_web(self.path):
            return _open_web(self.path, start, stack, gzipped=self.compression == "gzip")
        opener = import_module("fsspec").open if is_url(self.path) else open
        stream = stack.enter_context(opener(self.path, "rb"))
        stream.seek(start)
        return stream

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except FileNotFoundError as error:
            cause = f" ({error.__cause__})" if error.__cause__ else ""
            raise InputError(
                f"{self.path} cannot be found{cause}. Check that it is still there, and that the "
                "workers can reach it."
            ) from None
        except Exception as error:
            # Each decompressor and each remote file system has exceptions of its own.
            if self.compression and _is_damage(error):
                cure = f"It is cut short, or is not really {self.compression} data: get it again."
            elif isinstance(error, OSError) or is_url(self.path):
                cure = "Check that you can open it yourself, and that the workers can too."
            else:
                raise
            raise InputError(f"{self.path} cannot be read: {error}. {cure}") from None


def _is_damage(error: Exception) -> bool:
    from_bz2 = type(error) is OSError and not error.errno
    from_others = type(error).__module__ in ("gzip", "zlib", "_lzma")
    return from_bz2 or from_others or isinstance(error, EOFError)


def _open_web(url: str, start: int, stack: ExitStack, *, gzipped: bool) -> Any:
    """A page from `start` on. Some servers ignore ranges, and some compress all that they send."""
    import aiohttp

    if start:
        try:
            stream = stack.enter_context(_request(url, start, decode=False))
        except aiohttp.ClientResponseError as error:
            if error.status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise
        else:
            # Once a server has compressed the page, its ranges count other bytes than ours.
            if not _is_encoded(stream):
                skip(stream, 0 if stream.r.status == HTTPStatus.PARTIAL_CONTENT else start)
                return stream
            stream.close()
    stream = stack.enter_context(_request(url))
    if gzipped and _is_encoded(stream):
        # The server has compressed the file a second time, or has only said what the file is.
        twice = read_exactly(stream, 2) == b"\x1f\x8b"
        stream.close()
        stream = stack.enter_context(_request(url, decode=twice))
    skip(stream, start)
    return stream


def _request(url: str, start: int = 0, *, decode: bool = True) -> Any:
    import aiohttp
    from fsspec.asyn import sync
    from fsspec.implementations.http import HTTPFileSystem, HTTPStreamFile

    # A plain stream, since fsspec's seekable file needs ranges and a length, which not all give.
    web = HTTPFileSystem(client_kwargs={"trust_env": True, "auto_decompress": decode})
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    timeout = aiohttp.ClientTimeout(sock_connect=HTTP_SECONDS, sock_read=HTTP_SECONDS)
    session = sync(web.loop, web.set_session)
    return HTTPStreamFile(
        web, url, loop=web.loop, session=session, headers=headers, timeout=timeout
    )


def _is_encoded(stream: Any) -> bool:
    return stream.r.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate", "br", "zstd")


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    """`size` bytes, unless the stream ends first. One read from a network may give fewer."""
    pieces = []
    while size > 0 and (piece := stream.read(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def skip(stream: BinaryIO, size: int) -> None:
    while size > 0 and (piece := stream.read(min(size, 2**20))):
        size -= len(piece)


def _decoded(stream: BinaryIO, encoding: str, name: str) -> Iterator[str]:
    """A stream's text, piece by piece. Lines are counted only to say where it is damaged."""
    line = 1
    try:
        for text in codecs.iterdecode(iter(lambda: stream.read(2**16), b""), encoding):
            line += text.count("\n")
            yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(error.encoding).count("\n")
        raise InputError(
            f"{name}, line {line} is not {encoding} text. Pass the encoding= that the file was "
            "saved in."
        ) from None


class _AsUtf8:
    """Text as a stream of UTF-8, in which a line break can be found without decoding.

    `codecs.EncodedFile` would give more bytes than are asked for, and blocks need exact offsets.
    """

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self._ready = pieces, b""

    def read(self, size: int) -> bytes:
        ready = self._ready or next(self._pieces, "").encode()
        self._ready = ready[size:]
        return ready[:size]
