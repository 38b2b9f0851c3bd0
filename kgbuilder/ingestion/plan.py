"""What a run has to do: the documents as they are now, against those that are stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kgbuilder.extraction.fingerprint import Fingerprint, why_stale
from kgbuilder.reading.files import Listing, file_of, lineage, path_of
from kgbuilder.reading.formats import read_file
from kgbuilder.reading.inputs import read_documents
from kgbuilder.records import Document, Failure
from kgbuilder.store.project import Project, Version

if TYPE_CHECKING:
    from kgbuilder.extraction.pipeline import Pipeline

D = TypeVar("D", bound=Document)
PAGE = 100


@dataclass
class Plan:
    add: list[str] = field(default_factory=list)
    replace: list[str] = field(default_factory=list)
    # Why each is stale.
    refresh: dict[str, str] = field(default_factory=dict)
    postponed: dict[str, str] = field(default_factory=dict)
    # The stored id, by the new one. A line that has moved to another JSONL file keeps its id.
    rename: dict[str, str] = field(default_factory=dict)
    remove: dict[str, Version] = field(default_factory=dict)
    unchanged: int = 0
    failures: list[Failure] = field(default_factory=list)
    # The file of each document that was read.
    files: dict[str, str] = field(default_factory=dict)

    @property
    def extracts(self) -> bool:
        return bool(self.add or self.replace or self.refresh)

    def to_extract(self, listing: Listing) -> Iterator[Document | Failure]:
        """Read again, since a plan holds no text. Stale documents come last: the graph has those already."""
        for names in ([*self.add, *self.replace], list(self.refresh)):
            wanted = {name: self.files[name] for name in names}
            for file in dict.fromkeys(wanted.values()):
                for item in read_file(listing.files[file], file):
                    if item.document == file if isinstance(item, Failure) else wanted.get(item.id) == file:
                        yield item

    def described(self) -> dict[str, Any]:
        return {
            "add": self.add,
            "replace": self.replace,
            "refresh": [{"document": name, "reason": reason} for name, reason in self.refresh.items()],
            "rename": [
                {"document": old, "to": self.files[new] if new == old else new} for new, old in self.rename.items()
            ],
            "remove": sorted(self.remove),
            "postponed": len(self.postponed),
            "unchanged": self.unchanged,
            "failures": [failure.model_dump() for failure in self.failures],
        }


def with_versions(items: Iterable[D | Failure], project: Project) -> Iterator[tuple[D, Version | None] | Failure]:
    remaining = iter(items)
    while page := list(islice(remaining, PAGE)):
        versions = project.versions([item.id for item in page if not isinstance(item, Failure)])
        yield from (item if isinstance(item, Failure) else (item, versions.get(item.id)) for item in page)


def survey(
    listing: Listing, others: list[Any], project: Project
) -> Iterator[tuple[Document, Version | None] | Failure]:
    """Each document with its stored version. None may take the id that another file still has."""

    @cache
    def ids_in(file: str) -> set[str]:
        path = path_of(file, listing.sources)
        return {item.id for item in read_file(path, file) if isinstance(item, Document)} if path else set()

    for item in with_versions(read_documents(listing, others), project):
        if not isinstance(item, Failure):
            document, holder = item[0], item[1] and item[1].file
            if holder and holder != document.file and document.id in ids_in(holder):
                message = f"{holder} already has the id {document.id!r}. Give each its own."
                item = Failure(document=document.file or document.id, message=message)
        yield item


def plan_sync(listing: Listing, project: Project, present: Fingerprint, max_stale: int, allow_empty: bool) -> Plan:
    plan = Plan()
    new: dict[str, str] = {}
    kept: dict[str, Fingerprint] = {}
    for item in survey(listing, [], project):
        if isinstance(item, Failure):
            plan.failures.append(item)
            continue
        document, stored = item
        plan.files[document.id] = str(document.file)
        if not stored:
            new[document.id] = document.content_hash()
        elif stored.content_hash != document.content_hash():
            plan.replace.append(document.id)
        else:
            kept[document.id] = stored.fingerprint
            if stored.file != document.file:
                plan.rename[document.id] = document.id

    gone = _gone(listing, project, plan)
    plan.remove = gone = gone if allow_empty else _outside_empty_folders(gone, listing, plan)
    twins = defaultdict(list)
    for name in sorted(gone, reverse=True):
        twins[gone[name].content_hash].append(name)
    for name, content_hash in new.items():
        if twins[content_hash]:
            plan.rename[name] = twins[content_hash].pop()
            kept[name] = gone.pop(plan.rename[name]).fingerprint
        else:
            plan.add.append(name)

    # Documents that keep failing must not use up every run's share.
    failed = {failure.document for failure in project.failures()}
    stale = sorted((name for name in kept if kept[name] not in ({}, present)), key=failed.__contains__)
    plan.refresh, plan.postponed = (
        {name: why_stale(kept[name], present) for name in names} for names in (stale[:max_stale], stale[max_stale:])
    )
    plan.unchanged = len(kept.keys() - {*stale, *plan.rename})
    return plan


def cost(documents: Iterable[Document | Failure], pipeline: "Pipeline") -> dict[str, int]:
    totals = Counter(documents=0, calls=0, input_tokens=0, output_tokens=0)
    for document in documents:
        if isinstance(document, Document):
            totals.update(pipeline.estimate(document), documents=1)
    return dict(totals)


def estimate(listing: Listing, others: list[Any], project: Project, pipeline: "Pipeline") -> dict[str, Any]:
    """What an ingest would take."""
    rest: dict[str, Any] = {"unchanged": 0, "failures": []}

    def changed() -> Iterator[Document]:
        for item in survey(listing, others, project):
            if isinstance(item, Failure):
                rest["failures"].append(item.model_dump())
            elif item[1] and item[1].is_of(item[0], pipeline.fingerprint):
                rest["unchanged"] += 1
            else:
                yield item[0]

    return cost(changed(), pipeline) | rest


def has_gone(file: str, listing: Listing) -> bool:
    """Whether it lay under the given paths and is certainly no longer there. What cannot be seen has not gone."""
    path = path_of(file, listing.sources)
    if not path or file in listing.files or not listing.covers(path) or listing.cannot_see(path):
        return False
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False
    return listing.holds_under_another_name(path)


def _gone(listing: Listing, project: Project, plan: Plan) -> dict[str, Version]:
    # A line that cannot be read may be any of its file's documents.
    whole = listing.files.keys() - {file_of(failure.document) for failure in plan.failures}
    return {
        name: stored
        for source, root in listing.sources.items()
        if listing.covers(root) or any(path.is_relative_to(root) for path in listing.paths)
        for name, stored in project.versions_in(source).items()
        if name not in plan.files and (stored.file in whole or has_gone(str(stored.file), listing))
    }


def _outside_empty_folders(gone: dict[str, Version], listing: Listing, plan: Plan) -> dict[str, Version]:
    def folders(files: Iterable[Path | None]) -> set[Path]:
        return {place for path in files if path for place in lineage(path)}

    filled = folders(listing.files[file] for file in plan.files.values()) if gone else set()
    empty = {lineage(path)[0] for path in listing.paths} - filled
    spared = {name: folders([path_of(str(v.file), listing.sources)]) & empty for name, v in gone.items()}
    for path, count in sorted(Counter(path for paths in spared.values() for path in paths).items()):
        message = f"It is empty, so its {count} documents were kept. If they have gone, sync with --allow-empty."
        plan.failures.append(Failure(document=str(path), message=message))
    return {name: gone[name] for name, paths in spared.items() if not paths}
