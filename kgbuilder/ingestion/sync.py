"""Carrying out a plan, so that the graph follows its folders."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from kgbuilder.errors import ConfigurationError, KGBuilderError
from kgbuilder.ingestion.plan import Plan, has_gone
from kgbuilder.ingestion.run import Run
from kgbuilder.reading.files import Listing
from kgbuilder.records import digest

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline


def carry_out(plan: Plan, listing: Listing, run: Run, pipeline: "Pipeline | None") -> None:
    """Removal comes last, so that what has only moved to another file keeps its ids and its cached replies.
    A plan with nothing to extract needs no pipeline."""
    run.report.unchanged, run.report.postponed = plan.unchanged, len(plan.postponed)
    run.report.skipped = listing.skipped
    run.report.failures += plan.failures
    run.forget_failures(listing, names=plan.files)
    for name in plan.postponed:  # It is not tried again, so its failure stands.
        run.old_failures.pop(name, None)
    run.rename(plan.rename, plan.files)
    if pipeline:
        run.extract(plan.to_extract(listing), pipeline)
    run.remove(_still_gone(plan, listing, run))
    # Documents that failed, or were interrupted, left replies but were never stored.
    unread = run.journal.documents() - plan.files.keys()
    files = {name: run.old_failures.get(name, name) for name in unread}
    run.forget_unstored([name for name, file in files.items() if file in listing.files or has_gone(file, listing)])


def _still_gone(plan: Plan, listing: Listing, run: Run) -> list[str]:
    """The plan may be hours old by now. And what was moved and edited must be stored before its old version goes."""
    stored, report = run.project.versions(list(plan.remove)), run.report
    unstored = {Path(name).name for name in {failure.document for failure in report.failures}.intersection(plan.add)}
    gone = [
        name
        for name, old in sorted(plan.remove.items())
        if stored.get(name) == old and (old.file in listing.files or has_gone(str(old.file), listing))
    ]
    waiting = {name for name in gone if report.stopped or Path(name).name in unstored}
    if waiting:
        report.warnings.insert(0, f"{len(waiting)} documents that have gone stay until the new ones are stored.")
    return [name for name in gone if name not in waiting]


@contextmanager
def alone(paths: list[Path], project: str, home: Path) -> Iterator[None]:
    """A second sync of the same paths would pay for the same calls. The lock ends with its process."""
    folder = home.expanduser().resolve() / "locks"
    lock = FileLock(folder / f"sync-{digest(project, sorted({str(path.resolve()) for path in paths}))}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise KGBuilderError("Another sync of these paths is running. Try again when it has finished.") from None
    except OSError as error:
        raise ConfigurationError(
            f"Cannot write in {folder}: {error.strerror}. Set KGBUILDER_HOME to a writable folder with free space."
        ) from None
    try:
        yield
    finally:
        lock.release()
