"""Why a simulation may end before its last trial. It then returns the trials that had finished."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum


class Stop(StrEnum):
    INTERRUPT = "Ctrl-C"
    TERMINATE = "SIGTERM"
    LOST_EXECUTOR = "lost executor"

    @staticmethod
    def of(error: BaseException) -> "Stop":
        if isinstance(error, ExecutorLost):
            return Stop.LOST_EXECUTOR
        return Stop.TERMINATE if isinstance(error, Terminated) else Stop.INTERRUPT


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived, inside `stop_on_sigterm`."""


class ExecutorLost(RuntimeError):
    """The executor failed, and not the trials that it was given."""


@contextmanager
def stop_on_sigterm() -> Iterator[None]:
    """Let SIGTERM act like Ctrl-C. Enter it in the main thread, and end the program after saving.

    It is the program's choice and not `simulate`'s, since a loop over simulations would outlive the signal.
    """

    def stop(*_: object) -> None:
        raise Terminated

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
