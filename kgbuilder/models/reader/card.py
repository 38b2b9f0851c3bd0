"""What a trained reader knows. It is saved beside the weights, as `reader.json`."""

from dataclasses import dataclass, field
from pathlib import Path

SHIPPED = Path(__file__).with_name("weights")
FORMAT = 1
CATEGORIES = ("other", "narrative", "legal", "technical")

# Labels of a pair of mentions that are not facts: both name one thing; their fact has ended; a date opens or closes it.
SAME, ENDED, SINCE, UNTIL = QUALIFIERS = ("@same", "@ended", "@since", "@until")


@dataclass
class Card:
    entity_types: list[str]
    # The qualifiers, then the relation types.
    labels: list[str]
    # A document's agreement may be named anywhere or nowhere, so a relation to it is learned as a role of its other
    # end. For each such type, whether the agreement is the source.
    roles: dict[str, bool] = field(default_factory=dict)
    encoder: str = "FacebookAI/roberta-base"
    layers: int = 8
    # The lowest layers get no adapters, which spares training their backward pass.
    frozen: int = 3
    rank: int = 48
    # A logit times the first number, plus the second, is the logit of a calibrated confidence.
    calibration: tuple[float, float] = (1.0, 0.0)
    format: int = FORMAT

    @property
    def relation_types(self) -> list[str]:
        return self.labels[len(QUALIFIERS) :]
