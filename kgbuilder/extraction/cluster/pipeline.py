"""A pipeline whose documents are extracted by workers. The cache, the ledger and the budget stay here."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.extraction.cluster.job import Job
from kgbuilder.extraction.cluster.station import Station
from kgbuilder.extraction.fingerprint import fingerprint
from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.extraction.setup import open_extractor
from kgbuilder.models.choice import Choice
from kgbuilder.models.meter import Meter
from kgbuilder.records import Document, Record
from kgbuilder.schema import Schema

if TYPE_CHECKING:
    from kgbuilder.extraction.cluster.connection import Connection

T = TypeVar("T")
# Each document that is with the cluster has a thread waiting for it here.
MAX_AT_ONCE = 512
log = logging.getLogger(__name__)


class ClusterPipeline(Pipeline):
    def attach(self, connection: "Connection", job: Job, threads: int) -> None:
        self._connection, self._caches = connection, job.settings["cache"]
        # With a second document in waiting, no thread of a worker stands idle during a round trip.
        self.at_once = self.helpers = min(2 * threads, MAX_AT_ONCE)
        connection.begin(job, self.meter.stop)

    def extract(self, document: Document) -> Record:
        meter, expected = self.meter, self.estimate(document)
        tokens = expected["input_tokens"] + expected["output_tokens"]
        # A document that needs more than the whole budget must still get further with each run.
        with meter.working(), meter.reserving(min(tokens, self._settings.max_tokens or tokens)):
            log.info("Extracting %s", document.id)
            replies = meter.journal.replies_of(document.id) if self._caches else {}
            delivery = self._connection.call(partial(Station.extract, document=document, replies=replies))
            meter.journal.keep(document.id, delivery.replies)
            meter.count(*delivery.calls)
        if isinstance(delivery.result, KGBuilderError):
            meter.check()  # A document that was halted has not failed.
            raise delivery.result
        return delivery.result

    def delegate(self, work: Callable[[], T]) -> T:
        return self._connection.call(partial(Station.run, work=work))


@contextmanager
def open_cluster(
    address: str, choice: Choice, schema: Schema, meter: Meter, *, cache_local: bool
) -> Iterator[Pipeline]:
    try:
        from kgbuilder.extraction.cluster.connection import Connection
    except ImportError:
        raise ConfigurationError("Dask is not installed. Install kgbuilder with its `cluster` extra.") from None

    # This machine's extractor only estimates and warns, so it needs no key and loads no model.
    with open_extractor(choice, schema, meter, connect=False) as extractor, closing(Connection(address)) as connection:
        threads = connection.settled_threads()
        if max(threads) > 1 and not choice.for_extraction():
            log.warning("A worker's threads take turns with a local model. Start one for each core: `--nthreads 1`.")
        cache = choice.settings.cache and (cache_local or bool(choice.for_extraction()))
        pipeline = ClusterPipeline(extractor, schema, choice.settings, meter, fingerprint(choice, schema))
        pipeline.attach(connection, Job.of(choice, schema, workers=len(threads), cache=cache), sum(threads))
        yield pipeline
