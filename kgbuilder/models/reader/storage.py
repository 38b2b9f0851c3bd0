"""A reader on disk: its card, and the weights that training changed. The encoder comes from the hub."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from kgbuilder.errors import ConfigurationError
from kgbuilder.models.hub import best_device, load_pretrained
from kgbuilder.models.reader.card import FORMAT, Card

if TYPE_CHECKING:
    from kgbuilder.models.reader.network import Network

CARD, WEIGHTS = "reader.json", "reader.safetensors"


def read_card(folder: Path) -> Card:
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format"] > FORMAT:
            raise ConfigurationError(f"The model in {folder} was trained by a newer kgbuilder. Upgrade kgbuilder.")
        (folder / WEIGHTS).stat()
        return TypeAdapter(Card).validate_python(fields)
    except (OSError, ValueError, KeyError, TypeError):
        raise _no_model(folder) from None


def checksum(folder: Path) -> str:
    read_card(folder)
    return hashlib.sha256((folder / CARD).read_bytes() + (folder / WEIGHTS).read_bytes()).hexdigest()[:12]


def load_network(card: Card, start: Path | None, *, seed: int = 0) -> "Network":
    """A network for the card, with the weights in `start`. Types and labels that those lack begin untrained."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file
    from transformers import AutoModel

    from kgbuilder.models.reader.network import Network

    options: dict[str, Any] = {"num_hidden_layers": card.layers, "add_pooling_layer": False}
    encoder = load_pretrained(
        card.encoder, lambda local: AutoModel.from_pretrained(card.encoder, local_files_only=local, **options)
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        network = Network(encoder, card).eval()
    if start:
        known = read_card(start)
        outputs = {"kind": (card.entity_types, known.entity_types), "label": (card.labels, known.labels)}
        try:
            saved = load_file(start / WEIGHTS)
            for name, weight in network.trained().items():
                ours, theirs = outputs.get(name.partition(".")[0], ([], []))
                if not ours:
                    weight.data.copy_(saved[name])
                for shared in set(ours) & set(theirs):
                    weight.data[ours.index(shared)] = saved[name][theirs.index(shared)]
        except (SafetensorError, KeyError, IndexError, RuntimeError):
            raise _no_model(start) from None
    return network.to(best_device())


def save(network: "Network", card: Card, folder: Path) -> None:
    from safetensors.torch import save as serialise

    weights = {name: weight.detach().half().cpu() for name, weight in network.trained().items()}
    (folder / WEIGHTS).write_bytes(serialise(weights))
    (folder / CARD).write_text(json.dumps(asdict(card), indent=1) + "\n")


def _no_model(folder: Path) -> ConfigurationError:
    return ConfigurationError(f"{folder} holds no whole model. Make one with `kgbuilder train RECORDS --out {folder}`.")
