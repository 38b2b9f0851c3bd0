"""The network: a frozen encoder with low-rank adapters, and heads for words, mentions and pairs of mentions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear
from torch.nn.utils.rnn import pad_sequence

from kgbuilder.models.reader.card import CATEGORIES, Card
from kgbuilder.models.reader.windows import Window

OUTSIDE, BEGIN, INSIDE = range(3)
WIDTH = 256
HEADS = 4
# Memory grows with the square of the mentions that are paired at once.
MAX_MENTIONS = 90
DISTANCES = (1, 2, 3, 4, 6, 9, 14, 22, 35, 60, 100, 170)
WordRange = tuple[int, int]  # A mention's first and last word.


class Adapted(nn.Module):
    """A frozen layer with a trainable change of low rank, small enough to ship (LoRA; Hu et al., 2021)."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        frozen: Tensor = self.layer(states)
        return frozen + linear(linear(states, self.down), self.up)

    def merged(self) -> nn.Linear:
        self.layer.weight.data = self.layer.weight + (self.up @ self.down).detach()
        return self.layer


class Network(nn.Module):
    def __init__(self, encoder: Any, card: Card) -> None:
        super().__init__()
        self.encoder = encoder.requires_grad_(False)
        for layer in encoder.encoder.layer[card.frozen :]:
            for name, module in list(layer.named_modules()):
                if isinstance(module, nn.Linear):
                    layer.set_submodule(name, Adapted(module, card.rank))
                elif isinstance(module, nn.LayerNorm):
                    module.requires_grad_(True)
        size = encoder.config.hidden_size
        self.dropout = nn.Dropout(0.1)
        self.category = nn.Linear(size, len(CATEGORIES))
        self.word = nn.Linear(2 * size, WIDTH)
        self.boundary = nn.Linear(WIDTH, 3)
        self.mention = nn.Linear(2 * size, 2 * WIDTH)
        self.kind = nn.Linear(2 * WIDTH, len(card.entity_types))
        self.ends = nn.Linear(2 * WIDTH, 6 * WIDTH)
        self.memory = nn.Linear(size, 2 * WIDTH)
        self.distance = nn.Embedding(2 * len(DISTANCES) + 1, WIDTH)
        self.mix = nn.Linear(2 * WIDTH, WIDTH)
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.label = nn.Linear(WIDTH, len(card.labels))
        nn.init.normal_(self.distance.weight, std=0.1)
        nn.init.constant_(self.label.bias, -7)  # Nearly all pairs are unrelated.

    @property
    def device(self) -> torch.device:
        return self.label.weight.device

    def trained(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def merge_adapters(self) -> None:
        """Fold the adapters into the encoder, so that reading costs no more than the bare encoder."""
        for name, module in list(self.encoder.named_modules()):
            if isinstance(module, Adapted):
                self.encoder.set_submodule(name, module.merged())

    def encode(self, batch: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """Each word's state, of shape (window, word, first or last token, size), and which words are real."""
        tokens = self._padded([window.tokens for window in batch], -1)
        padding = self.encoder.config.pad_token_id
        states = self.encoder(input_ids=tokens.where(tokens >= 0, padding), attention_mask=tokens >= 0)[0]
        pieces = self._padded([window.pieces for window in batch], 0)
        rows = torch.arange(len(batch), device=self.device)[:, None, None]
        return self.dropout(states[rows, pieces]), pieces[..., 0] > 0

    def categories(self, words: Tensor, real: Tensor) -> Tensor:
        logits: Tensor = self.category((words[:, :, 0] * real[..., None]).sum(1) / real.sum(1, keepdim=True))
        return logits

    def boundaries(self, words: Tensor) -> Tensor:
        logits: Tensor = self.boundary(gelu(self.word(words.flatten(2))))
        return logits

    def mentions(self, words: Tensor, real: Tensor, ranges: Sequence[Sequence[WordRange]]) -> tuple[Tensor, Tensor]:
        """Logits of each mention's type, and of each label for each ordered pair of mentions."""
        first, last = self._padded([list(found) or [(0, 0)] for found in ranges], 0).unbind(-1)
        rows = torch.arange(len(ranges), device=self.device)[:, None]
        mention = self.dropout(gelu(self.mention(torch.cat([words[rows, first, 0], words[rows, last, 1]], -1))))
        source, target, left, right, *queries = self.ends(mention).chunk(6, -1)
        offset = first[:, None] - first[:, :, None]
        steps = torch.bucketize(offset.abs(), torch.tensor(DISTANCES, device=self.device), right=True)
        together = torch.cat([left[:, :, None] * right[:, None], self._context(words, real, *queries)], -1)
        pair = source[:, :, None] + target[:, None] + self.mix(together)
        pair = pair + self.distance(len(DISTANCES) + offset.sign() * steps)
        return self.kind(mention), self.label(gelu(self.hidden(gelu(pair))))

    def _context(self, words: Tensor, real: Tensor, *queries: Tensor) -> Tensor:
        """For each pair, the words that both of its mentions attend to (after ATLOP; Zhou et al., 2021)."""
        keys, values = (part.unflatten(-1, (HEADS, -1)) for part in self.memory(words[:, :, 0]).chunk(2, -1))
        scores = (torch.einsum("bmhd,bwhd->bhmw", query.unflatten(-1, (HEADS, -1)), keys) / 8 for query in queries)
        source, target = (score.masked_fill(~real[:, None, None], -1e4).softmax(-1) for score in scores)
        weights = source[:, :, :, None] * target[:, :, None]
        weights = weights / (weights.sum(-1, keepdim=True) + 1e-12)
        return torch.einsum("bhstw,bwhd->bsthd", weights, values).flatten(-2)

    def _padded(self, rows: Sequence[Sequence[Any]], fill: int) -> Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=fill).to(self.device)


def decode(tags: Sequence[int]) -> list[WordRange]:
    found: list[WordRange] = []
    for word, tag in enumerate(tags):
        if tag == INSIDE and found and found[-1][1] == word - 1:
            found[-1] = (found[-1][0], word)
        elif tag != OUTSIDE:
            found.append((word, word))
    return found
