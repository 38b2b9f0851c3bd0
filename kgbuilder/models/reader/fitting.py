"""Fitting the network to labelled windows."""

import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from kgbuilder.models.reader.card import QUALIFIERS
from kgbuilder.models.reader.network import BEGIN, INSIDE, MAX_MENTIONS, OUTSIDE, Network, WordRange, decode
from kgbuilder.models.reader.windows import Window

LEARNING_RATE = 6e-4
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """A window and its labels. Entities are numbered; a fact is (source, target, label), and a role has one end."""

    window: Window
    category: int
    mentions: dict[WordRange, int]
    # For each entity, the weight of each type that it may have; empty if unknown.
    types: list[dict[int, float]]
    facts: list[tuple[int, int, int]]
    # Facts that the document states elsewhere, and so neither true nor false here.
    unknown: list[tuple[int, int, int]]
    # The labels whose absence means "no".
    checked: list[int]
    has_all_entities: bool
    has_all_facts: bool


def fit(network: Network, examples: list[Example], *, epochs: int, mask_token: int, seed: int = 0) -> None:
    rng = random.Random(seed)
    on_gpu = network.device.type == "cuda"
    plan = [list(_batches(examples, 6000 if on_gpu else 600, rng)) for _ in range(epochs)]
    optimizer = torch.optim.AdamW(network.trained().values(), LEARNING_RATE, betas=(0.9, 0.98), fused=True)
    steps = sum(map(len, plan))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / (0.06 * steps), 1 - n / steps))
    network.train()
    network.encoder.train(on_gpu)  # On a CPU, the encoder's dropout would take a fifth of the time.
    if halved := _has_bfloat16(network):
        for module in network.modules():
            if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
                module.bfloat16()  # Once, rather than at every step.
    for epoch, batches in enumerate(plan, 1):
        total = torch.zeros((), device=network.device)
        for batch in batches:
            with torch.autocast(network.device.type, torch.bfloat16, enabled=halved):
                loss = _loss(network, [_with_names_hidden(example, mask_token, rng) for example in batch])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.trained().values(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            total += loss.detach()
            log.debug("Step %d of %d", schedule.last_epoch, steps)
        log.info("Epoch %d of %d: loss %.4f", epoch, epochs, total.item() / len(batches))
    network.float().eval()


def calibrate(network: Network, examples: list[Example]) -> tuple[float, float]:
    """Platt scaling, fitted to the facts that the network considers at all in held-out windows."""
    from sklearn.linear_model import LogisticRegression

    logits, truths = [], []
    with torch.no_grad():
        for batch in _batches(examples, 600, random.Random(0)):
            scored = _score(network, batch)
            kept = scored.known & (scored.facts > -3)
            kept[..., : len(QUALIFIERS)] = False
            logits += scored.facts[kept].tolist()
            truths += scored.true[kept].tolist()
    if min(truths.count(True), truths.count(False)) < 20:
        return 1.0, 0.0
    model = LogisticRegression().fit(np.array(logits)[:, None], truths)
    return round(float(model.coef_[0, 0]), 4), round(float(model.intercept_[0]), 4)


def _has_bfloat16(network: Network) -> bool:
    # Where the hardware lacks it, it is emulated, and far slower than full precision.
    if network.device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _batches(examples: list[Example], tokens: int, rng: random.Random) -> Iterator[list[Example]]:
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda example: len(example.window.tokens) * rng.uniform(0.95, 1.05)):
        if len(batches[-1]) * len(example.window.tokens) >= tokens:
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return filter(None, batches)


def _with_names_hidden(example: Example, mask_token: int, rng: random.Random) -> Example:
    """Hiding some names makes the network read the sentence rather than remember who is who."""
    tokens = list(example.window.tokens)
    for first, last in example.mentions:
        if rng.random() < 0.08:
            start, end = example.window.pieces[rng.randint(first, last)]
            tokens[start : end + 1] = [mask_token] * (end + 1 - start)
    return replace(example, window=replace(example.window, tokens=tokens))


@dataclass(frozen=True)
class _Scored:
    categories: Tensor
    boundaries: Tensor
    kinds: Tensor
    pairs: Tensor
    # Each mention's entity, or -1 for padding.
    owners: Tensor
    # By (window, source entity, target entity, label).
    facts: Tensor
    true: Tensor
    known: Tensor


def _score(network: Network, batch: list[Example]) -> _Scored:
    words, real = network.encode([example.window for example in batch])
    boundaries = network.boundaries(words).float()
    tags = boundaries.argmax(-1).masked_fill(~real, OUTSIDE).tolist()
    mentions = [_with_unlabelled(example, decode(found)) for example, found in zip(batch, tags, strict=True)]
    kinds, pairs = (part.float() for part in network.mentions(words, real, [list(found) for found in mentions]))
    numbers = np.full(pairs.shape[:2], -1)
    for row, found in zip(numbers, mentions, strict=True):
        row[: len(found)] = list(found.values())
    count = max(numbers.max(), *(len(example.types) for example in batch)) + 1
    true = np.zeros((len(batch), count, count, pairs.shape[-1]), dtype=bool)
    known = np.zeros_like(true)
    for n, example in enumerate(batch):
        known[n][..., example.checked] = True
        for source, target, label in example.unknown:
            known[n, source, target, label] = False
        for source, target, label in example.facts:
            known[n, source, target, label] = true[n, source, target, label] = True

    # A fact between entities is as likely as its best pair of mentions (a sharpened log-sum-exp).
    owners = torch.tensor(numbers, device=network.device)
    member = one_hot(owners + 1, count + 1)[..., 1:].float()
    apart = (owners[:, :, None] != owners[:, None]) | torch.eye(owners.shape[1], device=network.device).bool()
    with torch.autocast(network.device.type, enabled=False):
        odds = (2 * pairs.clamp(-30, 30)).exp() * apart[..., None]
        facts = (torch.einsum("bse,bstl,btf->befl", member, odds, member) + 1e-30).log() / 2
    present = member.any(1)
    both = (present[:, :, None] & present[:, None])[..., None]
    true_here, known_here = (torch.tensor(array, device=network.device) & both for array in (true, known))
    return _Scored(
        network.categories(words, real).float(), boundaries, kinds, pairs, owners, facts, true_here, known_here
    )


def _with_unlabelled(example: Example, tagged: list[WordRange]) -> dict[WordRange, int]:
    """Where only the entities of facts are labelled, the others that the network finds are the negative examples."""
    mentions = dict(example.mentions)
    if example.has_all_facts and not example.has_all_entities:
        window = example.window

        def spelling(found: WordRange) -> tuple[int, ...]:
            return tuple(window.tokens[window.pieces[found[0]][0] : window.pieces[found[1]][1] + 1])

        taken = {word for first, last in mentions for word in range(first, last + 1)}
        owners = {spelling(found): entity for found, entity in mentions.items()}
        for number, (first, last) in enumerate(tagged[:40], len(example.types)):
            if taken.isdisjoint(range(first, last + 1)):
                mentions[first, last] = owners.setdefault(spelling((first, last)), number)
    return dict(list(mentions.items())[:MAX_MENTIONS])


def _loss(network: Network, batch: list[Example]) -> Tensor:
    scored = _score(network, batch)
    tags = np.ones(scored.boundaries.shape, dtype=np.float32)
    types = np.zeros(scored.kinds.shape, dtype=np.float32)
    for n, example in enumerate(batch):
        if example.has_all_facts:
            tags[n, : len(example.window.spans)] = _allowed_tags(example)
        for m, entity in enumerate(list(example.mentions.values())[:MAX_MENTIONS]):
            types[n, m, list(example.types[entity])] = list(example.types[entity].values())
    types[types.sum(-1) == 0] = 1
    categories = [example.category for example in batch]
    complete = torch.tensor([example.has_all_entities for example in batch], device=network.device)
    owners = scored.owners
    real = (owners[:, :, None] >= 0) & (owners[:, None] >= 0) & complete[:, None, None]
    same = (owners[:, :, None] == owners[:, None]).float()
    total = (
        _one_of(scored.boundaries, tags)
        + _one_of(scored.kinds, types)
        + binary_cross_entropy_with_logits(scored.facts, scored.true.float(), scored.known, reduction="sum") * 2
        + binary_cross_entropy_with_logits(scored.pairs[..., 0], same, real, reduction="sum") / 5
        + cross_entropy(scored.categories, torch.tensor(categories, device=network.device), reduction="sum") / 5
    )
    return total / sum(len(example.window.tokens) for example in batch)


def _allowed_tags(example: Example) -> np.ndarray:
    allowed = np.ones((len(example.window.spans) + 1, 3), dtype=np.float32)
    if example.has_all_entities:
        allowed[:] = np.eye(3)[OUTSIDE]
    for _, last in example.mentions:
        allowed[last + 1, INSIDE] = 0
    for first, last in example.mentions:
        allowed[first] = np.eye(3)[BEGIN]
        allowed[first + 1 : last + 1] = np.eye(3)[INSIDE]
    return allowed[:-1]


def _one_of(logits: Tensor, allowed: np.ndarray) -> Tensor:
    """The loss of a label that is only known to be one of several. Where all are allowed, it is zero."""
    return -(logits.log_softmax(-1) + torch.tensor(allowed, device=logits.device).log()).logsumexp(-1).sum()
