"""Neo4j's jars: pinned by checksum, and downloaded once per user."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
import pooch
from jgo.constants import MAVEN_CENTRAL_URL

from kgbuilder.errors import ConfigurationError

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("kgbuilder", ensure_exists=True)


def pinned_jars(listing: Path) -> dict[str, str]:
    """The SHA-256 of each jar, by its path in a Maven repository."""
    return {path: checksum for checksum, path in map(str.split, listing.read_text().splitlines())}


def fetch_jars(jars: dict[str, str], folder: Path, mirror: str | None) -> None:
    """Fetch what is missing or damaged. A jar gets its name only once its checksum is right."""
    pooch.get_logger().setLevel(logging.WARNING)
    repository = (mirror or MAVEN_CENTRAL_URL).rstrip("/")
    names = {Path(path).name: path for path in jars}
    store = pooch.create(
        folder,
        base_url="",
        registry={name: jars[path] for name, path in names.items()},
        urls={name: f"{repository}/{path}" for name, path in names.items()},
        retry_if_failed=2,
    )
    folder.mkdir(parents=True, exist_ok=True)
    if missing := sum(not (folder / name).exists() for name in names):
        log.info("Downloading %s (%d jars, once per user)", folder.name, missing)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(store.fetch, names))
    except (OSError, ValueError) as error:
        raise ConfigurationError(
            f"Cannot download Neo4j: {error} Run the command again to resume, set KGBUILDER_MAVEN_MIRROR to a Maven "
            "repository that you can reach, or set NEO4J_URI to a server of your own."
        ) from None
