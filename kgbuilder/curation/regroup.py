"""Applying other thresholds to a graph that is already stored."""

from functools import partial

from kgbuilder.ingestion.writer import Change, Writer
from kgbuilder.store.project import Project

BATCH = 1000


def regroup(project: Project, writer: Writer) -> None:
    after = ""
    while ids := [row["id"] for row in project.read("variants_with_links", after=after, limit=BATCH)]:
        project.change(partial(writer.apply, Change(regrouped=ids)))
        after = ids[-1]
