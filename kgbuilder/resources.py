"""The folders of Cypher and prompts that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside the package, a checkout beside it.
_ROOT = _PACKAGE if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent

CYPHER = _ROOT / "cypher"
PROMPTS = _ROOT / "prompts"
