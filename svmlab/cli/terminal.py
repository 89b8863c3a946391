"""Results go to stdout; progress and errors go to stderr."""

import codecs
import io
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress as Bars

SECONDS_BETWEEN_LINES = 4
_IN_ASCII = {
    "✓": "ok",
    "✗": "NO",
    "−": "-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "→": "->",
    "±": "+-",
    "α": "alpha",
    "γ": "gamma",
    "ε": "epsilon",
    "ν": "nu",
    "ξ": "xi",
    "Σ": "sum ",
}


def spell_out_missing_characters() -> None:
    """A pipe on Windows has no ✓ or γ. Each must stay distinct, and none may fail a run."""

    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        character = error.object[error.start]
        return _IN_ASCII.get(character, ascii(character)[1:-1]), error.start + 1

    codecs.register_error("svmlab.spell", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="svmlab.spell")


def stdout() -> Console:
    return _console(stderr=False)


def say(text: str = "", style: str | None = None) -> None:
    stdout().print(_printable(text), style=style, soft_wrap=True)


def warn(text: str, style: str = "yellow") -> None:
    _console(stderr=True).print(_printable(text), style=style, soft_wrap=True)


def complain(text: str) -> None:
    warn(f"Error: {text}", style="red")


def _printable(text: str) -> str:
    """Messages quote users' files, whose control characters must not reach the terminal."""
    from svmlab.report.cells import printable

    return "\n".join(map(printable, text.split("\n")))


def _console(stderr: bool) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class Progress:
    """Bars on a terminal. In a log, a plain line every few seconds."""

    def __init__(self, bars: Bars) -> None:
        self._bars = bars

    def track[Item](
        self, items: Iterable[Item], label: str, total: int | None = None
    ) -> Iterator[Item]:
        from svmlab.model.progress import share_done

        status = _Status(len(items) if isinstance(items, Sized) else total)
        bar = self._bars.add_task(label, total=status.total, status=status)

        def move(done: float) -> None:
            status.move(done)
            self._bars.update(bar, completed=status.done)

        outer = share_done.get()
        share_done.set(lambda share: move(int(status.done) + min(share, 0.99)))
        try:
            for done, item in enumerate(items, start=1):
                yield item
                move(done)
        finally:
            share_done.set(outer)
            self._bars.remove_task(bar)


class _Status:
    """How far a step is. It is spelled anew each time, so its clocks run between moves."""

    def __init__(self, total: int | None = None) -> None:
        self.total, self.done = total, 0.0
        self._start = self._moved = time.monotonic()

    def move(self, done: float) -> None:
        if done > self.done:
            self.done, self._moved = done, time.monotonic()

    def __str__(self) -> str:
        elapsed = time.monotonic() - self._start
        text = f"{_duration(elapsed)} so far"
        if not self.total:
            return text
        share = self.done / self.total
        count = f"{int(self.done)} of {self.total}, " * (self.total > 1)
        text = f"{count}{int(100 * share)}%, {text}"
        if share < 0.01:
            return text
        left = (self._moved - self._start) / share - elapsed
        if left < 0:  # Overdue, so the rate was too hopeful.
            left = elapsed / share - elapsed
        return f"{text}, about {_duration(max(left, 1))} left"


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


@contextmanager
def progress(title: str | None = None) -> Iterator[Progress]:
    from rich import progress as rich

    console = _console(stderr=True)
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(bar_width=16),
        rich.TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=not console.is_interactive,
    )
    if title:
        bars.add_task(title, total=None, status=_Status())
    finished = threading.Event()

    def log() -> None:
        while not finished.wait(SECONDS_BETWEEN_LINES):
            for task in bars.tasks[-1:]:
                warn(f"{task.description}: {task.fields['status']}")

    if bars.disable:
        threading.Thread(target=log, daemon=True).start()
    try:
        with bars:
            yield Progress(bars)
    finally:
        finished.set()
