"""Run a job in a worker process, over a pipe each way."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from queue import Empty, Queue, SimpleQueue
from threading import Thread
from typing import IO, Any, Protocol

from .. import packing
from ..errors import RigError
from ..progress import Progress, Result, Steps
from .calls import Hints
from .messages import GREETING, Message, read_all, write

_PACKAGE = __name__.removesuffix(".core.worker.process")
_MAIN = Path(__file__).with_name("main.py")
_ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
_STEP_SECONDS = 0.02  # after which a step leaves the remaining messages to the next
_MOST_UNREAD = 256  # messages; a worker that is further ahead waits, or they would fill the memory
_WAIT_SECONDS = 0.2  # for a message, in a step that may wait
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# A worker takes Windows' own C++ runtime, and LiteRT crashes in an old one.
_WINDOWS_REMEDY = " Otherwise install Microsoft's latest Visual C++ Redistributable." * (sys.platform == "win32")


class Runner(Protocol):
    """Starts one of the jobs, in this process or in a worker."""

    def __call__(self, job: Callable[..., Steps[Result]], *arguments: Any) -> Steps[Result]: ...


def in_process(job: Callable[..., Steps[Result]], *arguments: Any) -> Steps[Result]:
    """The runner for whoever waits anyway.

    A job still gets a worker if one of its arguments has a true `needs_worker`: it names a video or a landmark model.
    FFmpeg and LiteRT must never be loaded into Blender, where a crash of theirs would take the artist's scene.
    """
    if any(getattr(argument, "needs_worker", False) for argument in arguments):
        return in_worker(job, *arguments, waits=True)
    return job(*arguments)


def in_worker(
    job: Callable[..., Steps[Result]], *arguments: Any, is_alone: bool = True, waits: bool = False
) -> Steps[Result]:
    """Like `job(*arguments)`, but no step waits for the work. Closing the steps kills the worker.

    job: a function at the top of a module, with type hints. Arrays are sent later, so they must not be written to.
    is_alone: whether it may use every core.
    waits: steps do wait, for a caller that has nothing else to do and would take a core by stepping.
    """
    hints, progress = Hints(job), Progress(0.0, "Starting")
    with closing(_Worker(job, is_alone)) as worker:
        worker.send([None if n in hints.unsent else value for n, value in enumerate(arguments)], hints.arguments)
        for number, hint in hints.letters.items():
            arguments[number].send = partial(worker.send, hint=hint)
        while True:
            yield progress
            for topic, arrays in worker.arrived(waits * _WAIT_SECONDS):
                if isinstance(topic, int):
                    callback = hints.callbacks[topic]
                    answer = arguments[topic](*packing.unpack(arrays, callback.arguments))
                    if callback.answer:
                        worker.send(answer, callback.answer)
                        break  # the caller sees what each question did before the next is put
                elif topic == "progress":
                    progress = packing.unpack(arrays, Progress)
                elif topic == "result":
                    return packing.unpack(arrays, hints.result)
                else:
                    raise RigError(packing.unpack(arrays, str))


class _Worker:
    """On Windows a pipe cannot be polled, so a thread waits on each. They handle only arrays, never Blender's data."""

    def __init__(self, job: Callable[..., Any], is_alone: bool) -> None:
        # An extension's wheels are on Blender's path only.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | ({} if is_alone else _ONE_THREAD)
        # Much of Numba is imported only by workers, and each would have to parse it again if none kept the bytecode.
        flags = ["-P", "-u", *["-B"] * sys.dont_write_bytecode, f"-Xutf8={sys.flags.utf8_mode}"]
        command = [sys.executable, *flags, str(_MAIN), _PACKAGE, job.__module__, job.__name__]
        pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            self._process = subprocess.Popen(command, env=environment, creationflags=_NO_WINDOW, **pipes)
        except OSError as error:
            raise RigError(
                f'The worker process, "{sys.executable}", did not start: {error.strerror}. '
                "Let that program run, or free some memory."
            ) from error
        self._inbox, self._outbox = Queue[Message | None](_MOST_UNREAD), SimpleQueue[Message | None]()  # None ends them
        self._is_closed = False
        Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()
        self._echo = Thread(target=_pass_on, args=(self._process.stderr,), daemon=True)
        self._echo.start()

    def send(self, value: Any, hint: Any) -> None:
        self._outbox.put(Message("value", packing.pack(value, hint)))

    def arrived(self, patience: float) -> Iterator[Message]:
        """The messages that are here, for as long as one step may take. patience: the seconds to wait for one."""
        time.sleep(0)  # a caller that does nothing but step would keep the threads from running
        end = time.monotonic() + _STEP_SECONDS
        while time.monotonic() < end:
            try:
                message = self._inbox.get(timeout=patience)
            except Empty:
                return
            if message is None:
                self.close()
                self._echo.join()
                raise RigError(
                    f"The worker process stopped with code {self._process.returncode}; the system console may say "
                    f"why. If memory ran out, use a lower quality or fewer frames.{_WINDOWS_REMEDY}"
                )
            patience = 0
            yield message

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()
        self._outbox.put(None)
        while not self._inbox.empty():  # the reader may be waiting for room
            self._inbox.get()
        self._process.wait()

    def _read(self, stream: IO[bytes]) -> None:
        try:
            for message in read_all(stream):
                if self._is_closed:
                    break
                self._inbox.put(message)
        finally:
            self._inbox.put(None)
            stream.close()

    def _write(self, stream: IO[bytes]) -> None:
        if sys.platform != "win32":  # writing to a dead worker would end a Blender that does not ignore this
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        with suppress(OSError), stream:  # the reader reports a dead worker
            stream.write(GREETING)
            for message in iter(self._outbox.get, None):
                write(stream, message)


def _pass_on(stream: BufferedReader) -> None:
    """To Blender's console, which on Windows a process without a window does not share."""
    with stream:
        while printed := stream.read1():
            with suppress(OSError):
                os.write(2, printed)
