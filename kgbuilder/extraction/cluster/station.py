"""What runs on a worker."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.extraction.cluster.job import Delivery, Files, Job
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.extraction.setup import open_pipeline
from kgbuilder.models.choice import Choice
from kgbuilder.models.journal import Call, Journal
from kgbuilder.models.meter import Meter
from kgbuilder.models.reader.card import SHIPPED
from kgbuilder.models.reader.reader import reader_in
from kgbuilder.records import Document, Record
from kgbuilder.settings import Settings

T = TypeVar("T")
# A worker's threads share its local models, which may be neither loaded nor run twice at once.
_MODELS = threading.Lock()


class Station:
    """One run's pipeline on one worker. Dask holds it as a task's result, so it goes with the run's client."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._satchel = _Satchel()
        self._stack = ExitStack()
        self._opened: Pipeline | None = None
        self._meter = Meter(Settings.model_construct(**job.settings), "worker", self._satchel)

    def __reduce__(self) -> tuple[Any, ...]:
        return Station, (self._job,)

    def __del__(self) -> None:
        self._stack.close()

    def check(self) -> None:
        self._pipeline()

    def extract(self, document: Document, replies: dict[str, Any]) -> Delivery:
        pipeline = self._pipeline()
        self._satchel.replies[document.id] = dict(replies)
        result: Record | KGBuilderError
        try:
            with nullcontext() if "model_extract" in self._job.settings else _MODELS:
                result = pipeline.extract(document)
        except KGBuilderError as error:
            result = error
        finally:
            kept = self._satchel.replies.pop(document.id)
        return Delivery(result, {key: kept[key] for key in kept.keys() - replies.keys()}, self._satchel.take_calls())

    def run(self, work: Callable[[], T]) -> T:
        with _MODELS:
            return work()

    def halt(self) -> None:
        self._meter.stop.set()

    def _pipeline(self) -> Pipeline:
        if not self._opened:
            with _MODELS:
                self._opened = self._opened or self._open()
        return self._opened

    def _open(self) -> Pipeline:
        job = self._job
        own: dict[str, Any] = {"prompts": Path(_unpacked(job.prompts).name)} if job.prompts else {}
        own |= {"model": f"local:{_unpacked(job.reader).name}"} if job.reader else {}
        choice = Choice(Settings.model_construct(**job.settings, **own))
        try:
            pipeline = self._stack.enter_context(open_pipeline(choice, job.schema, self._meter, cache_local=True))
        except ConfigurationError as error:
            raise ConfigurationError(f"On a worker of the cluster: {error}") from None
        if (version("kgbuilder"), pipeline.fingerprint) != (job.version, job.fingerprint):
            raise ConfigurationError(
                f"A worker has another build of kgbuilder ({version('kgbuilder')}) than this one ({job.version}). "
                "Install the same on every machine."
            )
        if choice.for_extraction() and choice.settings.mask == "names":
            reader_in(SHIPPED).start_afresh()
        return pipeline


class _Satchel(Journal):
    """Stands in for the journal, in memory, for the documents in hand."""

    def __init__(self) -> None:
        self.replies: dict[str, dict[str, Any]] = {}
        self._calls: list[Call] = []
        self._lock = threading.Lock()

    def reply(self, key: str) -> Any:
        return next((own[key] for own in list(self.replies.values()) if key in own), None)

    def keep(self, document: str, replies: dict[str, Any]) -> None:
        self.replies[document].update(replies)

    def add(self, *calls: Call, run: str, command: str) -> None:
        with self._lock:
            self._calls += calls

    def take_calls(self) -> list[Call]:
        with self._lock:
            calls, self._calls = self._calls, []
        return calls


@cache
def _unpacked(files: Files) -> TemporaryDirectory[str]:
    """The same folder for every run, so that a reader is loaded once."""
    folder = TemporaryDirectory(prefix="kgbuilder-")
    for name, content in files:
        Path(folder.name, name).write_bytes(content)
    return folder
