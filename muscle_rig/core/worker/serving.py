"""The worker's side of `in_worker`."""

import os
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from .. import packing
from ..errors import RigError
from ..progress import Progress, Steps
from .calls import Hints, Mailbox
from .messages import GREETING, Message, read_all, write


def serve(job: Callable[..., Steps[Any]], incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    hints, inbox = Hints(job), SimpleQueue[Message]()

    def send(topic: str | int, value: Any, hint: Any) -> None:
        write(outgoing, Message(topic, packing.pack(value, hint)))

    def call_back(number: int, *arguments: Any) -> Any:
        callback = hints.callbacks[number]
        send(number, arguments, callback.arguments)
        return packing.unpack(inbox.get().arrays, callback.answer) if callback.answer else None

    def stand_in(number: int) -> Any:
        if number in hints.callbacks:
            return partial(call_back, number)
        mailbox = Mailbox[Any]()
        mailbox.receive = lambda timeout=None: packing.unpack(inbox.get(timeout=timeout).arrays, hints.letters[number])
        mailbox.is_empty = inbox.empty
        return mailbox

    outgoing.write(GREETING)
    Thread(target=_listen, args=(incoming, inbox), daemon=True).start()
    values = packing.unpack(inbox.get().arrays, hints.arguments)
    try:
        steps = job(*(stand_in(n) if n in hints.unsent else value for n, value in enumerate(values)))
        while True:
            send("progress", next(steps), Progress)
    except StopIteration as stop:
        send("result", stop.value, hints.result)
    except RigError as error:
        send("error", str(error), str)


def _listen(incoming: IO[bytes], inbox: SimpleQueue[Message]) -> None:
    """Blender holds the other end, so it closes even if Blender crashes; and the worker ends with it."""
    try:
        for message in read_all(incoming):
            inbox.put(message)
    finally:
        os._exit(1)
