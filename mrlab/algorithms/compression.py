"""Compressed postings (chapter 4.5): sorted numbers become gaps, and small gaps take few bits.

The codes are written as text of 0s and 1s, so that they can be read. Each is for numbers from 1.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from mrlab.errors import InputError

Bits = Iterator[str]


def unary(n: int) -> str:
    return "1" * (n - 1) + "0"


def gamma(n: int) -> str:
    """The number's length in unary, then its binary digits after the first."""
    return unary(n.bit_length()) + f"{n:b}"[1:]


def golomb(n: int, b: int) -> str:
    """How many times b goes into n - 1, in unary; then the remainder, in truncated binary."""
    quotient, remainder = divmod(n - 1, b)
    width = b.bit_length() - 1
    short_codes = 2 ** (width + 1) - b  # this many remainders get by with one bit fewer
    if remainder >= short_codes:
        remainder, width = remainder + short_codes, width + 1
    return unary(quotient + 1) + (f"{remainder:0{width}b}" if width else "")


def golomb_parameter(documents: int, df: int) -> int:
    """About 0.69 times the mean gap. The book prints this fraction upside down."""
    return max(1, round(0.69 * documents / df))


def as_bytes(bits: str) -> bytes:
    """Eight bits to a byte. The last byte is filled up with zeros."""
    return bytes(int(bits[i : i + 8].ljust(8, "0"), 2) for i in range(0, len(bits), 8))


def read_unary(bits: Bits) -> int:
    n = 1
    while next(bits) == "1":
        n += 1
    return n


def read_binary(bits: Bits, width: int) -> int:
    digits = "".join(islice(bits, width))
    if len(digits) < width:
        raise StopIteration
    return int("0" + digits, 2)


def read_gamma(bits: Bits) -> int:
    width = read_unary(bits) - 1
    return 2**width + read_binary(bits, width)


def read_golomb(bits: Bits, b: int) -> int:
    quotient, width = read_unary(bits) - 1, b.bit_length() - 1
    remainder, short_codes = read_binary(bits, width), 2 ** (width + 1) - b
    if remainder >= short_codes:
        remainder = 2 * remainder + read_binary(bits, 1) - short_codes
    return quotient * b + remainder + 1


def compress(postings: Iterable[tuple[int, int]], *, df: int, documents: int) -> bytes:
    """`df` postings, `(document number, count)` in rising order of number, as a few bytes.

    Gaps get a Golomb code, fitted to a term that is in `df` of the `documents`, and counts get a
    gamma code. The postings are read once, as they come.

    >>> packed = compress([(5, 2), (7, 3), (12, 1), (49, 1), (51, 2)], df=5, documents=60)
    >>> len(packed), decompress(packed)
    (6, [(5, 2), (7, 3), (12, 1), (49, 1), (51, 2)])
    """
    b = golomb_parameter(documents, max(df, 1))
    packed, previous, seen = bytearray(), 0, 0
    bits = gamma(df + 1) + gamma(b)  # those that are not yet in `packed`
    for document, count in postings:
        if document <= previous or count < 1:
            raise InputError(
                f"The posting {(document, count)} cannot be compressed. Document numbers must "
                "rise from 1, and counts must be 1 or more."
            )
        bits += golomb(document - previous, b) + gamma(count)
        previous, seen = document, seen + 1
        whole = len(bits) // 8 * 8
        packed += as_bytes(bits[:whole])
        bits = bits[whole:]
    if seen != df:
        raise InputError(f"df must be the number of postings, which is {seen}, but it is {df}.")
    return bytes(packed) + as_bytes(bits)


def decompress(packed: bytes) -> list[tuple[int, int]]:
    """The postings that `compress`, or the scalable inverted index, turned into these bytes."""
    if not isinstance(packed, bytes | bytearray):
        raise InputError(f"decompress takes bytes, but it was given a {type(packed).__name__}.")
    bits = iter("".join(f"{byte:08b}" for byte in packed))
    postings, document = [], 0
    try:
        df, b = read_gamma(bits) - 1, read_gamma(bits)
        for _ in range(df):
            document += read_golomb(bits, b)
            postings.append((document, read_gamma(bits)))
    except StopIteration:
        raise InputError("These bytes are cut short, or are not compressed postings.") from None
    return postings
