"""A run's connection to Dask, whose failures come out as plain messages."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

import dask.config
from distributed import Client, KilledWorker, Worker

from kgbuilder.errors import ConfigurationError, DocumentError, KGBuilderError
from kgbuilder.extraction.cluster.job import Job
from kgbuilder.extraction.cluster.station import Station

T = TypeVar("T")
CONNECT_SECONDS = 10
# How long a cluster may be without workers, as while it starts or replaces them.
PATIENCE_SECONDS = 60
SETTLE_SECONDS = 5
log = logging.getLogger(__name__)


class Connection:
    def __init__(self, address: str) -> None:
        self._address = address
        self._closed = threading.Event()
        self._trouble = f"The scheduler at {address} has gone"
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ConfigurationError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Give the address that `dask scheduler` "
                "prints, such as tcp://10.0.0.5:8786."
            ) from None

    def settled_threads(self) -> list[int]:
        """Of each worker. A cluster that has none yet is starting: then, once no more arrive."""
        if found := list(self._client.nthreads().values()):
            return found
        while len(now := self._threads()) > len(found):
            found = now
            time.sleep(SETTLE_SECONDS)
        return now

    def _threads(self) -> list[int]:
        """Waits for the first worker."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := self._client.nthreads()):
            if time.monotonic() > deadline:
                command = f"dask worker {self._address} --nworkers 2 --nthreads 1"
                raise ConfigurationError(f"The cluster has no workers. Start some: `{command}`.")
            time.sleep(0.5)
        return list(found.values())

    def begin(self, job: Job, stop: threading.Event) -> None:
        """Once `stop` is set, the workers start no further call."""
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):  # A reader is sent once.
            self._station = self._client.submit(Station, job, pure=False)
        threading.Thread(target=self._watch, args=(stop,), daemon=True).start()
        try:
            self.call(Station.check)
        except DocumentError as error:
            raise ConfigurationError(
                f"{error} The scheduler and every worker need kgbuilder, with its `cluster` extra."
            ) from None

    def call(self, work: Callable[[Station], T]) -> T:
        """On any worker. Dask gives the work of one that dies to another."""
        try:
            result: T = self._client.submit(work, self._station, pure=False).result()
        except KGBuilderError:
            raise
        except KilledWorker:
            raise DocumentError("Several workers died while they held it. Give them more memory.") from None
        except (Exception, CancelledError) as error:  # Dask passes on whatever a worker raised.
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise ConfigurationError(f"{self._trouble}. What was done is kept: run this again.") from None
            raise DocumentError(f"The cluster failed with {error!r:.300}.") from None
        return result

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _watch(self, stop: threading.Event) -> None:
        """Dask itself would wait for a worker for ever."""
        while not self._closed.wait(0.5):
            try:
                self._threads()
                if stop.is_set():
                    self._client.run(_halt, self._station.key, on_error="ignore")
            except ConfigurationError:
                self._trouble = f"The cluster at {self._address} has had no workers for {PATIENCE_SECONDS} s"
                self.close()
            except (Exception, CancelledError) as error:  # The calls in flight report a lost scheduler.
                log.debug("The scheduler did not answer: %r", error)


def _halt(key: Any, dask_worker: Worker) -> None:
    with suppress(KeyError):
        station: Any = dask_worker.data[key]
        station.halt()
