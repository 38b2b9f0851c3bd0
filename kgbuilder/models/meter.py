"""One run's use of chat models: its pace, its budget and its ledger."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from kgbuilder.errors import DocumentError, KGBuilderError, OutOfTokens
from kgbuilder.models.journal import Call, Journal
from kgbuilder.settings import Settings


def count_tokens(text: str) -> int:
    """Roughly: each model has its own tokenizer."""
    return len(text.encode(errors="replace")) // 4 + 1


class Meter:
    def __init__(self, settings: Settings, command: str, journal: Journal | None = None) -> None:
        self.journal = journal or Journal(settings.home, settings.project)
        self.totals = Counter(calls=0, cached=0, input_tokens=0, output_tokens=0)
        self.stop = threading.Event()
        self._run = {"run": datetime.now(UTC).isoformat(timespec="microseconds"), "command": command}
        self._max_tokens = settings.max_tokens
        self._interval = 60 / settings.requests_per_minute if settings.requests_per_minute else 0
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._lock = threading.Lock()
        self._next_start = 0.0
        self._reserved = 0
        self._fatal: KGBuilderError | None = None
        # The time during which at least one document was being extracted.
        self.seconds = 0.0
        self._at_work, self._since = 0, 0.0

    @property
    def tokens(self) -> int:
        return self.totals["input_tokens"] + self.totals["output_tokens"]

    @contextmanager
    def working(self) -> Iterator[None]:
        self._clock(1)
        try:
            yield
        finally:
            self._clock(-1)

    @contextmanager
    def turn(self, call: Call, expected_tokens: int) -> Iterator[None]:
        """Wait until a request may start, and count it at its end. The next need not wait for the ledger."""
        with ExitStack() as afterwards, self._slots, self.reserving(expected_tokens):
            afterwards.callback(self.journal.add, call, **self._run)
            try:
                yield
            finally:
                self._tally(call)

    @contextmanager
    def reserving(self, expected_tokens: int) -> Iterator[None]:
        """Wait until these tokens fit in the budget. They count against it from then on."""
        while (delay := self._claim(expected_tokens)) > 0:
            self.stop.wait(delay)
        try:
            yield
        finally:
            with self._lock:
                self._reserved -= expected_tokens

    def hold(self, seconds: float) -> None:
        """A server that asks for a pause means every request."""
        with self._lock:
            self._next_start = max(self._next_start, time.monotonic() + seconds)

    def halt(self, error: KGBuilderError) -> None:
        """No further request starts; each raises this error."""
        self._fatal = self._fatal or error
        self.stop.set()

    def check(self) -> None:
        if self.stop.is_set():
            raise self._fatal or DocumentError("The run was stopped.")

    def count(self, *calls: Call) -> None:
        self._tally(*calls)
        self.journal.add(*calls, **self._run)

    def _tally(self, *calls: Call) -> None:
        with self._lock:
            for call in calls:
                self.totals["cached" if call.outcome == "cached" else "calls"] += 1
                self.totals.update(input_tokens=call.input_tokens, output_tokens=call.output_tokens)

    def _clock(self, change: int) -> None:
        with self._lock:
            now = time.monotonic()
            self.seconds += (now - self._since) * bool(self._at_work)
            self._at_work, self._since = self._at_work + change, now

    def _claim(self, tokens: int) -> float:
        with self._lock:
            self.check()
            spent = self.tokens
            if self._max_tokens and spent + tokens > self._max_tokens:
                raise OutOfTokens(
                    f"Stopped before the limit of {self._max_tokens:,} tokens: the next step needs about {tokens:,}. "
                    "Run the same command again to go on, with a higher limit if this run got no further."
                )
            if self._max_tokens and spent + self._reserved + tokens > self._max_tokens:
                return 0.05  # The calls in flight may yet cost less than expected.
            if (delay := self._next_start - time.monotonic()) <= 0:
                self._next_start = time.monotonic() + self._interval
                self._reserved += tokens
            return delay
