"""Which folder a source name stands for."""

from kgbuilder.reading.files import Listing, claimed_twice
from kgbuilder.store.project import Project


def claim_sources(listing: Listing, project: Project, *, named_by_user: bool) -> None:
    """A name passes to another folder only if that is the same corpus, moved or mounted elsewhere."""
    known = project.sources()
    for name, folder in listing.sources.items():
        previous = known.get(name)
        if previous == folder:
            continue
        if previous and (stored := project.source_files(name)):
            has_moved = not previous.exists() and (named_by_user or bool(stored & listing.files.keys()))
            if not (has_moved or (previous.exists() and previous.samefile(folder))):
                raise claimed_twice(name, previous, folder)
        if (holder := project.claim_source(name, folder, previous)) != folder:
            raise claimed_twice(name, holder, folder)
