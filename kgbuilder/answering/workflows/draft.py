"""retrieve -> draft_blocks"""

from functools import partial
from typing import Any

from kgbuilder.answering.citations import Statement
from kgbuilder.answering.desk import Desk, State
from kgbuilder.answering.results import Draft
from kgbuilder.errors import ConfigurationError
from kgbuilder.models.chat.prompts import DRAFT
from kgbuilder.records import Part


class Blocks(Part):
    """The draft, from the sources."""

    blocks: list[Statement]
    gaps: list[str] = []


def draft(desk: Desk, subject: str, kind: str) -> Draft:
    kinds = {_plain(name.removeprefix(DRAFT)): name for name in desk.gateway.prompts if name.startswith(DRAFT)}
    if _plain(kind) not in kinds:
        raise ConfigurationError(
            f"There is no draft of the type {kind!r}. Use one of {', '.join(sorted(kinds))}, or add {DRAFT}TYPE.md to "
            "the folder that KGBUILDER_PROMPTS names."
        )
    return desk.retrieve_then("draft_blocks", partial(_draft_blocks, kinds[_plain(kind)]), State(subject), Draft)


def _draft_blocks(prompt: str, desk: Desk, state: State) -> dict[str, Any]:
    version = desk.version("draft", prompt)
    if not state.chunks:
        return {"gaps": [], **version}
    reply, sources = desk.write("draft", prompt, {"subject": state.question}, Blocks, state.chunks)
    blocks = sources.supported(reply.blocks)
    gaps = reply.gaps or ["The sources say nothing about the subject."] * (not blocks)
    return {"result": {"blocks": blocks}, **sources.report(gaps), **version}


def _plain(kind: str) -> str:
    return kind.lower().replace("_", "-").replace(" ", "-")
