"""The local models' results, cached as chat replies are, so that an edit pays only for the text near it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from kgbuilder.models.entailment import ENTAILMENT_MODEL, entailment
from kgbuilder.models.journal import Journal
from kgbuilder.models.reader.reader import Mention, Reader, Reading
from kgbuilder.records import digest


@dataclass(frozen=True)
class Memory:
    """What is cached is offsets and scores, and no text."""

    reader: Reader
    journal: Journal | None
    document_id: str

    def read(self, text: str, sentence_starts: tuple[int, ...], own_from: int) -> list[Reading]:
        asked = text, sentence_starts, own_from
        if not self.journal:
            return self.reader.read(*asked)
        found = self._recall((self.reader.checksum, *asked), lambda: list(map(_as_json, self.reader.read(*asked))))
        return list(map(_reading, found))

    def entailment(self, pairs: list[tuple[str, str]], *, even_at: float) -> list[float]:
        if not pairs:
            return []
        return self._recall((ENTAILMENT_MODEL, pairs, even_at), lambda: entailment(pairs, even_at=even_at))

    def _recall(self, asked: object, compute: Callable[[], list[Any]]) -> list[Any]:
        if not self.journal:
            return compute()
        key = digest(asked)
        if (found := self.journal.reply(key)) is None:
            found = compute()
        self.journal.keep(self.document_id, {key: found})
        return list(found)


def _as_json(reading: Reading) -> dict[str, Any]:
    mentions = list(map(asdict, reading.mentions))
    return {**vars(reading), "mentions": mentions, "scores": list(reading.scores.items())}


def _reading(row: dict[str, Any]) -> Reading:
    mentions = [Mention(**{**mention, "span": tuple(mention["span"])}) for mention in row["mentions"]]
    return Reading(row["category"], row["own_from"], mentions, {tuple(key): score for key, score in row["scores"]})
