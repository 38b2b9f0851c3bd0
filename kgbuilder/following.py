"""Keeping a project up with its documents: `ingest`, `sync`, their dry runs, and `status`."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from kgbuilder.errors import ConfigurationError
from kgbuilder.extraction.fingerprint import fingerprint, why_stale
from kgbuilder.ingestion.plan import cost, estimate, plan_sync
from kgbuilder.ingestion.report import Report
from kgbuilder.ingestion.sources import claim_files
from kgbuilder.ingestion.sync import alone, carry_out
from kgbuilder.reading.files import require_paths
from kgbuilder.reading.inputs import Input, input_name, split_inputs
from kgbuilder.settings import Configuration
from kgbuilder.trials import shadow_of
from kgbuilder.workspace import Workspace


def ingest(space: Workspace, inputs: Iterable[Input], source: str | None, shadow: Configuration | None) -> Report:
    (paths, others), follow = split_inputs(inputs), shadow_of(space, shadow)
    with space.pipeline("ingest") as pipeline, space.run("ingest") as run:
        listing = claim_files(paths, run.project, source=source, settings=space.settings)
        run.report.skipped = listing.skipped
        run.forget_failures(listing, names=map(input_name, others))
        run.ingest(listing, others, pipeline)
    follow(run, pipeline)
    return run.report


def preview_ingest(space: Workspace, inputs: Iterable[Input], source: str | None) -> dict[str, Any]:
    paths, others = split_inputs(inputs)
    with space.pipeline("estimate", connect=False) as pipeline:
        project = space.project()
        listing = claim_files(paths, project, source=source, settings=space.settings, dry=True)
        return estimate(listing, others, project, pipeline)


def sync(
    space: Workspace, paths: Sequence[Any], source: str | None, allow_empty: bool, shadow: Configuration | None
) -> Report:
    given, follow, settings = _paths(paths), shadow_of(space, shadow), space.settings
    with alone(given, settings.project, settings.home):
        with space.run("sync") as run:
            require_paths(given)  # Within the run, so that it is recorded.
            present = fingerprint(space.choice, space.schema)
            listing = claim_files(given, run.project, source=source, settings=settings)
            plan = plan_sync(listing, run.project, present, settings.max_stale, allow_empty)
            with space.pipeline("sync") if plan.extracts else nullcontext() as pipeline:
                carry_out(plan, listing, run, pipeline)
        if pipeline:
            follow(run, pipeline)
    return run.report


def preview_sync(space: Workspace, paths: Sequence[Any], source: str | None, allow_empty: bool) -> dict[str, Any]:
    require_paths(given := _paths(paths))
    with space.pipeline("estimate", connect=False) as pipeline:
        project = space.project()
        listing = claim_files(given, project, source=source, settings=space.settings, dry=True)
        plan = plan_sync(listing, project, pipeline.fingerprint, space.settings.max_stale, allow_empty)
        return plan.described() | cost(plan.to_extract(listing), pipeline)


def status(space: Workspace) -> dict[str, Any]:
    project = space.project()
    stored = project.read("fingerprints", examples=10)
    present = fingerprint(space.choice, space.schema) if stored else {}
    return {
        "project": project.name,
        **project.counts(),
        "failures": [failure.model_dump() for failure in project.failures()],
        "stale": [
            {"documents": row["documents"], "reason": why_stale(theirs, present), "examples": row["examples"]}
            for row in stored
            if (theirs := json.loads(row["fingerprint"])) != present
        ],
        "runs": project.runs(),
        "usage": space.journal.usage(),
        "shadows": space.journal.comparisons(),
    }


def _paths(given: Sequence[Any]) -> list[Path]:
    # An unset variable in a script gives "", which Path would take for the working directory.
    if not given or any(not isinstance(path, str | os.PathLike) or path in {"-", ""} for path in given):
        raise ConfigurationError("`sync` follows files and folders. Give their paths, and anything else to `ingest`.")
    return list(map(Path, given))
