"""Running a job at the times of a cron expression."""

import signal
import time
from collections.abc import Callable
from datetime import datetime

from croniter import croniter
from dateutil.tz import tzlocal

from kgbuilder.cli.terminal import warn
from kgbuilder.errors import ConfigurationError, KGBuilderError


def next_time(expression: str, after: datetime) -> datetime:
    try:
        return croniter(expression, after, second_at_beginning=True).get_next(datetime)
    except ValueError:
        raise ConfigurationError(
            f"{expression!r} is no cron expression, or names no time that exists. Give minute, hour, day, month and "
            "weekday in quotes, such as '0 3 * * *', or @hourly."
        ) from None


def repeat(job: Callable[[], object], expression: str) -> None:
    """Until SIGTERM or Ctrl-C. The next time is chosen when a run has ended, so runs never overlap."""
    signals: list[int] = []

    def interrupt(number: int, _: object) -> None:
        signals.append(number)  # An error while the run winds down would hide the interruption.
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        while not signals:
            due = next_time(expression, datetime.now(tzlocal()))
            warn(f"Next run: {due:%Y-%m-%d %H:%M:%S %Z}")
            # In short steps, since the machine may be suspended or its clock set.
            while (left := due.timestamp() - time.time()) > 0:
                time.sleep(min(left, 30))
            try:
                job()
            except Exception as error:  # The next run may find the fault mended.
                warn(f"The run failed: {error if isinstance(error, KGBuilderError | OSError) else repr(error)}")
    except KeyboardInterrupt:
        pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    warn("Stopped.")
