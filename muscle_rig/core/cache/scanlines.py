"""Small numbers as the lines of a PNG, which is the one compressed thing that Geometry Nodes can read.

A line is made of runs. Each run is deflated alone, so lines are put together and taken apart without deflating again.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Ints

WHITE, ZERO = 255, 128  # pixel values
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x9c", b"\x03\x00"
# A stored block: the filter by which each byte is added to that of the pixel before, and a pixel of 0.
_LEAD = b"\x00\x04\x00\xfb\xff\x01" + bytes([ZERO] * 3)
_EFFORT = 5  # of zlib's 9: the next takes twice as long, and saves 3%


def deflated(numbers: Ints) -> bytes:
    """A run of (N, 3) numbers from -128 to 127. It ends with a pixel of 0, from which the next run starts."""
    differences = np.diff(np.pad(numbers.astype(np.int8), ((1, 1), (0, 0))), axis=0)
    compressor = zlib.compressobj(_EFFORT, wbits=-zlib.MAX_WBITS, memLevel=6, strategy=zlib.Z_FILTERED)
    return compressor.compress(differences.tobytes()) + compressor.flush(zlib.Z_SYNC_FLUSH)


def inflated(run: bytes) -> Ints:
    return np.frombuffer(_inflate(run), np.int8).reshape(-1, 3)[:-1].cumsum(axis=0, dtype=np.int8)


def is_blank(run: bytes) -> bool:
    return not np.frombuffer(_inflate(run), np.int8).any()


def columns(counts: Sequence[int]) -> Ints:
    """Where runs of so many numbers begin in their line, and then its width. Column 0 is a pixel of 0."""
    return np.cumsum([1, *(count + 1 for count in counts)])


def png_of(lines: Sequence[Sequence[bytes]]) -> bytes:
    checksum, sizes = zlib.adler32(b""), set()
    for line in lines:
        filtered = _inflate(b"".join([_LEAD, *line]))
        checksum = zlib.adler32(filtered, checksum)
        sizes.add(len(filtered))
    [size] = sizes
    header = struct.pack(">IIBBBBB", size // 3, len(lines), 8, 2, 0, 0, 0)
    data = [_ZLIB_HEADER, *(run for line in lines for run in (_LEAD, *line)), _LAST_BLOCK + checksum.to_bytes(4)]
    return b"".join([_SIGNATURE, _chunk(b"IHDR", header), *(_chunk(b"IDAT", run) for run in data), _chunk(b"IEND")])


def lines_of(png: bytes) -> list[list[bytes]]:
    """The inverse of `png_of`. Raises LookupError or ValueError for any other file."""
    lines = list[list[bytes]]()
    for run in list(_chunks(png))[2:-2]:
        if run == _LEAD:
            lines.append([])
        else:
            lines[-1].append(run)
    return lines


def _inflate(runs: bytes) -> bytes:
    try:
        return zlib.decompress(runs + _LAST_BLOCK, -zlib.MAX_WBITS)
    except zlib.error as error:
        raise ValueError(error) from error


def _chunk(kind: bytes, data: bytes = b"") -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def _chunks(png: bytes) -> Iterator[bytes]:
    start = len(_SIGNATURE)
    while start < len(png):
        end = start + 8 + int.from_bytes(png[start : start + 4])
        if zlib.crc32(png[start + 4 : end]).to_bytes(4) != png[end : end + 4]:
            raise ValueError("A chunk is damaged")
        yield png[start + 8 : end]
        start = end + 4
