"""Threads for sync callbacks.

`concurrent.futures` will not do: it has a fixed size, and a callback that hangs would keep the process
from ever exiting.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

IDLE_SECONDS = 5.0

Job = Callable[[], object]

_idle: list[SimpleQueue[Job]] = []
_process = os.getpid()


def spawn(job: Job) -> None:
    """Runs `job` at once, on an idle thread or a new one."""
    try:
        _idle.pop().put(job)
    except IndexError:
        mailbox: SimpleQueue[Job] = SimpleQueue()
        mailbox.put(job)
        threading.Thread(target=_serve, args=(mailbox,), name="holobiont", daemon=True).start()


def _serve(mailbox: SimpleQueue[Job]) -> None:
    while job := _next_job(mailbox):
        job()
        del job
        _idle.append(mailbox)


def _next_job(mailbox: SimpleQueue[Job]) -> Job | None:
    try:
        return mailbox.get(timeout=IDLE_SECONDS)
    except Empty:
        try:
            _idle.remove(mailbox)
        except ValueError:
            # Somebody has just taken it, and is about to post.
            return mailbox.get()
        return None


def forget_if_forked() -> None:
    """A forked child has none of its parent's threads."""
    global _process
    if _process != os.getpid():
        _idle.clear()
        _process = os.getpid()
