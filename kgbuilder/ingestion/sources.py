"""Which folder a source name stands for."""

from pathlib import Path

from kgbuilder.errors import ConfigurationError
from kgbuilder.reading.files import Listing, claimed_twice, list_files, path_of
from kgbuilder.reading.formats import read_file
from kgbuilder.records import Document
from kgbuilder.settings import Settings
from kgbuilder.store.project import Project


def claim_files(
    paths: list[Path], project: Project, *, source: str | None, settings: Settings, dry: bool = False
) -> Listing:
    """List files, and claim their sources. The listing's `sources` are all of the project's."""
    known = project.sources()
    listing = _list(paths, project, known, source, settings)
    for name, folder in listing.sources.items():
        is_new = not dry and known.get(name) != folder
        if is_new and (holder := project.claim_source(name, folder, known.get(name))) != folder:
            raise claimed_twice(name, holder, folder)
    return listing


def _list(
    paths: list[Path], project: Project, known: dict[str, Path], source: str | None, settings: Settings
) -> Listing:
    """A name passes to another folder only if that is the same corpus."""
    settled = dict(known)
    listing = list_files(paths, known=known, source=source, settings=settings)
    for name, folder in listing.sources.items():
        previous = known.get(name)
        if previous == folder:
            continue
        _refuse_second_name(name, folder, known, project)
        # Sources inside a folder move with it.
        inner = {
            n: folder / f.relative_to(previous) for n, f in known.items() if previous and f.is_relative_to(previous)
        }
        moves = {name: folder} | inner
        stored = {file: hashes for moved in moves for file, hashes in _files(moved, project).items()}
        if stored and previous and previous.exists():
            if not previous.samefile(folder):
                raise claimed_twice(name, previous, folder)
        elif stored and not source and not _holds(stored, moves, listing):
            raise ConfigurationError(
                f"The source name {name!r} belongs to other files than those in {folder}. Ingest that folder by "
                f"itself under another name, with --source NAME, or with --source {name} if it is the same corpus."
            )
        settled |= moves
        if len(moves) > 1:  # Their files were listed under the outer name.
            return _list(paths, project, settled, source, settings)
    listing.sources = settled
    return listing


def _files(source: str, project: Project) -> dict[str, set[str]]:
    """The content hashes of each stored file's documents."""
    hashes: dict[str, set[str]] = {}
    for version in project.versions_in(source).values():
        hashes.setdefault(str(version.file), set()).add(version.content_hash)
    return hashes


def _refuse_second_name(name: str, folder: Path, known: dict[str, Path], project: Project) -> None:
    for other, root in known.items():
        if other != name and folder.is_relative_to(root):
            paths = (path_of(file, known) for file in _files(other, project))
            if folder == root or any(path and path.is_relative_to(folder) for path in paths):
                raise ConfigurationError(f"{folder} already belongs to the source {other!r}. Leave out --source.")


def _holds(stored: dict[str, set[str]], folders: dict[str, Path], listing: Listing) -> bool:
    """Unrelated folders often share a name or two, such as README.md: then the content must agree too."""
    paths = {file: listing.files.get(file) or path_of(file, folders) for file in stored}
    shared = {file: path for file, path in paths.items() if path and path.is_file()}
    same = (
        isinstance(document, Document) and document.content_hash() in stored[file]
        for file, path in shared.items()
        for document in read_file(path, file)
    )
    return 2 * len(shared) >= len(stored) and (len(shared) > 2 or any(same))
