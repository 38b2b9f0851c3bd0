"""Reading a text with a trained network."""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from kgbuilder.models.hub import load_tokenizer
from kgbuilder.models.reader.card import CATEGORIES, QUALIFIERS
from kgbuilder.models.reader.storage import WEIGHTS, checksum, load_network, read_card
from kgbuilder.models.reader.windows import Window, windows
from kgbuilder.records import Category, Span

if TYPE_CHECKING:
    from kgbuilder.models.reader.network import Network

MIN_LOGIT = -3


@dataclass(frozen=True)
class Mention:
    span: Span
    type: str
    confidence: float
    # How likely each type is.
    types: dict[str, float] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Reading:
    """What one window holds. Mentions before `own_from` are context, which an earlier window has reported."""

    category: Category
    own_from: int
    mentions: list[Mention]
    # The confidence of each likely (source mention, label, target mention). A role has one mention at both ends.
    scores: dict[tuple[int, str, int], float]


def reader_in(folder: Path) -> "Reader":
    """Runs share a reader, until its folder is trained again."""
    read_card(folder)
    return _reader(folder.resolve(), (folder / WEIGHTS).stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _reader(folder: Path, _changed: int) -> "Reader":
    return Reader(folder)


class Reader:
    """The network is loaded at first use: a run with nothing to do loads none."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.card = read_card(folder)
        # Routing, entities and relations ask about the same text in turn, and one pass answers all three.
        self.read = lru_cache(maxsize=4096)(self._read)

    @cached_property
    def checksum(self) -> str:
        return checksum(self._folder)

    def start_afresh(self) -> None:
        """Load the network, and forget what it has read."""
        _ = self._model
        self.read.cache_clear()

    @cached_property
    def _model(self) -> tuple["Network", Any]:
        network = load_network(self.card, self._folder)
        network.merge_adapters()
        return network, load_tokenizer(self.card.encoder)

    def _read(self, text: str, sentence_starts: tuple[int, ...], own_from: int) -> list[Reading]:
        import torch

        network, tokenizer = self._model
        with torch.inference_mode():
            found = windows(text, list(sentence_starts), tokenizer, own_from=own_from)
            return [self._read_window(network, window) for window in found]

    def _read_window(self, network: "Network", window: Window) -> Reading:
        from kgbuilder.models.reader.network import MAX_MENTIONS, OUTSIDE, decode

        words, real = network.encode([window])
        tags = network.boundaries(words)[0].softmax(-1)
        ranges = decode(tags.argmax(-1).tolist())
        category = cast(Category, CATEGORIES[int(network.categories(words, real).argmax())])
        own_from = window.spans[window.own][0]
        inside = (1 - tags[:, OUTSIDE]).tolist()
        mentions: list[Mention] = []
        scores: dict[tuple[int, str, int], float] = {}
        for offset in range(0, len(ranges), MAX_MENTIONS):
            block = ranges[offset : offset + MAX_MENTIONS]
            kinds, pairs = (logits[0] for logits in network.mentions(words, real, [block]))
            for (first, last), shares in zip(block, kinds.softmax(-1).tolist(), strict=True):
                span = window.spans[first][0], window.spans[last][1]
                types = {
                    kind: share for kind, share in zip(self.card.entity_types, shares, strict=True) if share > 0.01
                }
                kind = self.card.entity_types[shares.index(max(shares))]
                mentions.append(Mention(span, kind, min(inside[first : last + 1]), types))
            likely = pairs > MIN_LOGIT
            for (source, target, label), logit in zip(likely.nonzero().tolist(), pairs[likely].tolist(), strict=True):
                scores[offset + source, self.card.labels[label], offset + target] = self._confidence(label, logit)
        return Reading(category, own_from, mentions, scores)

    def _confidence(self, label: int, logit: float) -> float:
        scale, shift = self.card.calibration if label >= len(QUALIFIERS) else (1, 0)
        return 1 / (1 + math.exp(-scale * logit - shift))
