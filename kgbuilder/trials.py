"""Trying a configuration without touching the graph: `compare`, `eval`, and a shadow."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.evaluation.comparison import Side, comparison
from kgbuilder.evaluation.extraction import Labelled, extraction_scores, usable
from kgbuilder.ingestion.run import Run
from kgbuilder.reading.inputs import Records, read_record_input
from kgbuilder.records import Document, Failure
from kgbuilder.settings import Configuration
from kgbuilder.workspace import Workspace

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline


def configured(workspace: Workspace, configuration: Configuration, **more: Any) -> Workspace:
    changes = {"pipeline_mode": configuration} if isinstance(configuration, str) else configuration
    if misplaced := changes.keys() & {"project", "home"}:
        raise ConfigurationError(f"{min(misplaced)!r} is the same for both sides. Name settings of the extraction.")
    return workspace.changed({**changes, **more})


def compare(
    workspace: Workspace,
    documents: Iterable[Document | Failure],
    first: Configuration,
    second: Configuration | None,
    labels: list[Labelled],
) -> dict[str, Any]:
    """Without the cache, which would hide one side's cost."""
    one = configured(workspace, first, cache=False)
    other_mode = "langgraph" if one.settings.pipeline_mode == "single_pass" else "single_pass"
    other = configured(workspace, other_mode if second is None else second, cache=False)
    with one.pipeline("compare") as ours, other.pipeline("compare") as theirs:
        given = list(documents)
        names = {item.id for item in given if isinstance(item, Document)}
        scored = [record for record in labels if record.id in names]
        if labels and not scored:
            raise ConfigurationError("No labelled record has the id of a document. Give the labels without paths.")
        sides = []
        for pipeline in (ours, theirs):
            pipeline.warm_up()
            sides.append(Side.of(pipeline, pipeline.extract_all(given)))
    failures = {(failure.document, failure.message): failure.model_dump() for s in sides for failure in s.failures}
    return {**comparison(sides[0], sides[1], scored), "failures": list(failures.values())}


def evaluate_extraction(workspace: Workspace, labels: Records) -> dict[str, Any]:
    """The labels' texts are extracted anew. They are in no graph, so nothing of them is cached."""
    gold = usable(read_record_input(labels, Labelled))
    with configured(workspace, {}, cache=False).pipeline("eval") as pipeline:
        side = Side.of(pipeline, pipeline.extract_all(record.document() for record in gold))
    failures = [failure.model_dump() for failure in side.failures]
    return {"documents": len(gold), **extraction_scores(gold, side.records, pipeline.schema), "failures": failures}


def shadow_of(workspace: Workspace, configuration: Configuration | None) -> Callable[[Run, "Pipeline"], None]:
    """What to call after the real run. A configuration that is no valid setting is refused now."""
    if configuration is None:
        return lambda run, real: None
    budget = configured(workspace, configuration).settings.max_tokens

    def follow(run: Run, real: "Pipeline") -> None:
        if not run.extracted:
            return
        left = budget and max(budget - real.meter.tokens, 1)
        try:
            other = configured(workspace, configuration, max_tokens=left)
            run.report.shadow = _shadow(workspace, other, run, real)
        except Exception as error:  # Whatever goes wrong here, the real run has succeeded.
            cause = error if isinstance(error, KGBuilderError) else repr(error)
            run.report.warnings.insert(0, f"The shadow run failed: {cause}")

    return follow


def _shadow(workspace: Workspace, other: Workspace, run: Run, real: "Pipeline") -> dict[str, Any]:
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    first = Side.of(real, (stored.record for stored in workspace.project().documents(run.extracted)))
    with other.pipeline("shadow") as pipeline:
        second = Side.of(pipeline, pipeline.extract_all(record.document() for record in first.records.values()))
    result = {"started": started, **comparison(first, second)}
    workspace.journal.add_comparison(result)
    run.report.warnings[:0] = [f"The shadow run failed on {f.document}: {f.message}" for f in second.failures[:3]]
    return result
