"""Jobs that load quickly in a worker. A job needs its type hints."""

import os
import sys
import time
from collections.abc import Callable

import numpy as np

from muscle_rig.core.progress import Progress, Steps


def echo(arrays: list[np.ndarray]) -> Steps[list[np.ndarray]]:
    yield Progress(0, "Echoing")
    return arrays


def tell(count: int, listen: Callable[[int], None]) -> Steps[int]:
    yield Progress(0, "Telling")
    for number in range(count):
        listen(number)
    return count


def crash(count: int, listen: Callable[[int], None]) -> Steps[float]:
    return (yield from tell(count, listen)) / 0


def converse(count: int, ask: Callable[[int], np.ndarray], listen: Callable[[int], None]) -> Steps[int]:
    total = 0
    for number in range(count):
        yield Progress(number / count, "Asking")
        listen(number)
        total += ask(number).sum()
    return total


def chatter(ask: Callable[[str], str]) -> Steps[str]:
    print("from Python")
    yield Progress(0, "Printing")
    os.write(1, b"from a library" + 10**5 * b".")
    return ask("word" + sys.stdin.read())


def sleep(seconds: int) -> Steps[int]:
    yield Progress(0, str(os.getpid()))
    time.sleep(seconds)
    return seconds
