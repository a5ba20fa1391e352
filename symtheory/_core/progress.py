"""A progress line on standard error, for any long loop."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import rich.progress

Progress = Callable[[int, int], None]
"""A function that is called with the number of steps done and the number wanted."""

_Item = TypeVar("_Item")

_QUIET = 1.0  # seconds: work that ends sooner shows nothing, and does not load rich
_LOG_PAUSE = 5.0  # the fewest seconds between two lines where they cannot be redrawn
_LONGEST = 1e13  # seconds that a timedelta can hold
_ONE_LINE = threading.Lock()


@contextmanager
def progress_line(steps: str, progress: bool | Progress = True) -> Iterator[Progress]:
    """Provide the function to which a loop reports its progress. `steps` is a plural, such as "trials".

    `progress` is the user's choice: a line, none, or a function of their own. Of nested loops only the
    outermost may show a line.
    """
    is_outermost, line = _ONE_LINE.acquire(blocking=False), _Line(steps)
    shown: Progress = line.update if progress and is_outermost else lambda done, total: None
    try:
        yield progress if callable(progress) else shown
    finally:
        if is_outermost:
            _ONE_LINE.release()
        line.close()


def tracked(items: Collection[_Item], steps: str, progress: bool | Progress = True) -> Iterator[_Item]:
    """Yield the items, and report progress after each."""
    with progress_line(steps, progress) as report:
        for done, item in enumerate(items, start=1):
            yield item
            report(done, len(items))


class _Line:
    """A progress line. A terminal redraws and finally erases it, and a log gets a new line now and then."""

    def __init__(self, steps: str) -> None:
        self._steps, self._start = steps, monotonic()
        self._due = self._start + _QUIET
        self._display: rich.progress.Progress | None = None

    def update(self, done: int, total: int) -> None:
        now = monotonic()
        if now < self._due or not 0 < done < total:
            return
        elapsed = now - self._start
        left = timedelta(seconds=round(min(elapsed * (total - done) / done, _LONGEST)))
        text = f"{done:,} of {total:,} {self._steps} ({done / total:.0%}), about {left} to go"
        if self._display is None:
            self._display = _display()
        if self._display.console.is_interactive:
            self._display.update(self._display.task_ids[0], description=text, completed=done, total=total)
            self._display.start()
        else:
            self._display.console.out(text, highlight=False)
            self._due = now + max(_LOG_PAUSE, elapsed / 10)

    def close(self) -> None:
        if self._display is not None:
            self._display.live.stop()


def _display() -> rich.progress.Progress:
    from rich import console, progress

    display = progress.Progress(
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True, force_jupyter=False),
        transient=True,
        redirect_stdout=False,  # results belong on standard output
        refresh_per_second=4,
    )
    display.add_task("")
    return display
