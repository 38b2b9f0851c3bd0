"""What an ingest would cost."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from kgbuilder.extraction.pipeline import Pipeline
from kgbuilder.records import Document, Failure
from kgbuilder.store.project import PAGE, Project


def estimate(items: Iterable[Document | Failure], pipeline: Pipeline, project: Project) -> dict[str, Any]:
    totals = Counter(documents=0, unchanged=0, calls=0, input_tokens=0, output_tokens=0)
    failures, remaining = [], iter(items)
    while page := list(islice(remaining, PAGE)):
        versions = project.versions([item.id for item in page if isinstance(item, Document)])
        for item in page:
            if isinstance(item, Failure):
                failures.append(item.model_dump())
            elif item.id in versions and versions[item.id].is_of(item, pipeline.fingerprint):
                totals["unchanged"] += 1
            else:
                totals.update(pipeline.estimate(item), documents=1)
    return {**totals, "failures": failures}
