"""Packed values over a pipe. A message is a length, a JSON list of its arrays, and then their bytes."""

import json
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from .. import packing

# Each side's first line. What Python printed while it started comes before it, and is passed over.
GREETING = b"muscle_rig\n"
_LENGTH_BYTES = 8


class Message(NamedTuple):
    topic: str | int  # the number of an argument, for a call of it
    arrays: packing.Arrays


def write(stream: IO[bytes], message: Message) -> None:
    """Arrays are not copied, so a thread that writes large ones does not hold the others up."""
    layouts = [
        (name, array.nbytes, array.dtype.str, array.shape, "F" if np.isfortran(array) else "C")
        for name, array in message.arrays.items()
    ]
    header = json.dumps([message.topic, layouts]).encode()
    stream.write(len(header).to_bytes(_LENGTH_BYTES) + header)
    for array in message.arrays.values():
        stream.write(array.ravel("A").view(np.uint8).data)
    stream.flush()


def read_all(stream: IO[bytes]) -> Iterator[Message]:
    """Until the other side has gone. A message that it left unfinished is dropped."""
    if not any(line.endswith(GREETING) for line in stream):
        return
    try:
        while True:
            topic, layouts = json.loads(_read(stream, int.from_bytes(_read(stream, _LENGTH_BYTES).data)).tobytes())
            arrays = {
                name: _read(stream, size).view(dtype).reshape(shape, order=order)
                for name, size, dtype, shape, order in layouts
            }
            yield Message(topic, arrays)
    except EOFError:
        return


def _read(stream: Any, size: int) -> np.ndarray:
    filled = np.empty(size, np.uint8)
    if stream.readinto(filled) < size:
        raise EOFError
    return filled
