"""Finding files, and giving each an id that survives a move of its folder."""

import os
import re
import unicodedata
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from kgbuilder.errors import ConfigurationError
from kgbuilder.reading.formats import SUFFIXES
from kgbuilder.records import Failure
from kgbuilder.settings import Settings


@dataclass
class Listing:
    paths: list[Path]
    files: dict[str, Path] = field(default_factory=dict)
    sources: dict[str, Path] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    # Folders that cannot be listed, and links that lead nowhere, as to a share that is not mounted.
    unseen: set[Path] = field(default_factory=set)

    def covers(self, path: Path) -> bool:
        """Whether it is one of the given paths, or lies under one."""
        return not self._given.isdisjoint(lineage(path))

    def cannot_see(self, path: Path) -> bool:
        return not self.unseen.isdisjoint(lineage(path))

    def holds_under_another_name(self, path: Path) -> bool:
        """As after a change of case, where the file system ignores case."""
        return os.path.realpath(path).casefold() in self._real_paths

    @cached_property
    def _given(self) -> set[Path]:
        return {lineage(path)[0] for path in self.paths}

    @cached_property
    def _real_paths(self) -> set[str]:
        return {os.path.realpath(path).casefold() for path in self.files.values()}


def require_paths(paths: list[Path]) -> None:
    for path in paths:
        # A link to a missing file is one failure among the files around it; a link to a missing folder is not.
        if not (os.path.lexists(path) if path.suffix.lower() in SUFFIXES else os.access(path, os.F_OK)):
            raise ConfigurationError(f"{path} does not exist. Give the path of a file or folder.")


def list_files(paths: list[Path], *, known: dict[str, Path], source: str | None, settings: Settings) -> Listing:
    """Files by id. One that lies in a `known` source keeps that source, however its path was given."""
    if source is not None and (not source or "/" in source):
        raise ConfigurationError(f"{source!r} cannot name a source. Choose a name without a slash.")
    listing = Listing(list(map(_absolute, paths)))
    names = {root: name for name, root in known.items()}
    # Folders go first, outermost first, so that a file named beside its folder is not taken twice.
    for path in sorted(listing.paths, key=lambda path: (not path.is_dir(), len(path.parts))):
        folder = path if path.is_dir() else path.parent
        if source or not any(root in names for root in (folder, *folder.parents)):
            names[folder] = source or _printable(folder.name) or "root"
        for file in _walk(path, settings, listing) if path.is_dir() else [path]:
            root = next(root for root in file.parents if root in names)
            # The folder too, even if inner sources hold all its files: they are to move with it.
            for claimed in (folder, root) if folder in names else (root,):
                if (holder := listing.sources.setdefault(names[claimed], claimed)) != claimed:
                    raise claimed_twice(names[claimed], holder, claimed)
            file_id = f"{names[root]}/{_printable(file.relative_to(root).as_posix())}"
            if listing.files.setdefault(file_id, file) != file:
                listing.failures.append(Failure(document=file_id, message="Two files have this name. Rename one."))
    return listing


def path_of(file_id: str, sources: dict[str, Path]) -> Path | None:
    name, _, rest = file_id.partition("/")
    return sources[name] / rest if name in sources else None


def lineage(path: Path) -> list[Path]:
    """It and the folders above it, spelt as in ids."""
    plain = Path(_printable(str(path)))
    return [plain, *plain.parents]


def file_of(place: str) -> str:
    """A failure may name a line too."""
    return re.sub(r":\d+$", "", place)


def claimed_twice(name: str, first: Path, second: Path) -> ConfigurationError:
    return ConfigurationError(
        f"The source name {name!r} belongs to {first}, not to {second}. "
        "Ingest that folder by itself under another name, with --source NAME."
    )


def _absolute(path: Path) -> Path:
    # A link to a file is named as the user sees it, not after its target.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _printable(name: str) -> str:
    # macOS hands out decomposed names, and Linux names need not be UTF-8.
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _walk(folder: Path, settings: Settings, listing: Listing) -> list[Path]:
    def unreadable(error: OSError) -> None:
        message = f"Cannot list it: {error.strerror}. Check the folder's permissions."
        listing.failures.append(Failure(document=_printable(error.filename), message=message))
        listing.unseen.add(lineage(Path(error.filename))[0])

    def matches(path: Path, globs: list[str]) -> bool:
        """By its name, or by its path within the folder."""
        spellings = _printable(path.name), _printable(path.relative_to(folder).as_posix())
        plain = (_printable(glob).lower().removeprefix("**/").rstrip("/") for glob in globs)
        return any(fnmatchcase(spelling.lower(), glob) for glob in plain for spelling in spellings)

    def is_passed_over(path: Path) -> bool:
        return path.name.startswith((".", "~$")) or matches(path, settings.exclude)

    files = []
    visited = {settings.home.expanduser().resolve(), folder}
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        entered = []
        for name in sorted(folders, key=lambda name: (Path(parent, name).is_symlink(), name)):
            target = Path(os.path.realpath(Path(parent, name)))
            seen_elsewhere = Path(parent, name).is_symlink() and target.is_relative_to(folder)
            if target in visited or seen_elsewhere:
                continue
            if is_passed_over(Path(parent, name)):
                listing.skipped.append(_printable(str(Path(parent, name))))
            else:
                visited.add(target)
                entered.append(name)
        folders[:] = entered
        for path in (Path(parent, name) for name in sorted(names)):
            is_wanted = not is_passed_over(path) and (not settings.include or matches(path, settings.include))
            if is_wanted and path.suffix.lower() in SUFFIXES and not path.is_fifo():
                files.append(path)
            else:
                listing.skipped.append(_printable(str(path)))
                if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises where permission is lacking.
                    listing.unseen.add(lineage(path)[0])
    return files
