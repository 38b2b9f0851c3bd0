"""The model-written texts as training records, each several times with other names."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from kgbuilder.dates import iso_date
from training.markup import MARK, Marked, read_marked
from training.names import Names

TYPES = {
    "M": "Person",
    "F": "Person",
    "O": "Organization",
    "L": "Location",
    "D": "Date",
    "W": "Work",
    "R": "Product",
    "A": "Award",
    "T": "Thing",
    "C": "Component",
    "S": "Standard",
    "G": "Agreement",
    "K": "DefinedTerm",
}
COPIES = 3
GROUP = 4


def written_records(rng: random.Random, names: Names) -> Iterator[dict]:
    for path in sorted(Path(__file__).with_name("texts").glob("*.txt")):
        category = path.stem.partition("-")[0]
        category = category if category in {"narrative", "legal", "technical"} else "other"
        texts = read_marked(path)
        rng.shuffle(texts)
        # A group shares an id before the "#", and so is held out together.
        for number in range(0, len(texts), GROUP):
            group = texts[number : number + GROUP]
            alone = [[text] for text in group for _ in range(COPIES)]
            # Side by side, they teach that facts do not cross from one passage to the next.
            for copy, parts in enumerate([*alone, rng.sample(group, len(group))]):
                record = {"id": f"{path.stem}/{number}#{copy}", "category": category, "text": ""}
                record |= {"entities": [], "relations": []}
                for part, text in enumerate(parts):
                    is_original = copy % COPIES == 0 and len(parts) == 1
                    new = {} if is_original else names.replacements(MARK.findall(text.text))
                    append(record, text, new, f"{part}.", rng.choice([" ", "\n\n"]) * bool(part))
                yield record


def append(record: dict, marked: Marked, new: dict[str, str], prefix: str, separator: str) -> None:
    text = record["text"] + separator
    entities: dict[str, dict] = {}
    pieces = MARK.split(re.sub(r" ?¶ ?", "\n\n", marked.text))
    for before, tag, name in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        name = re.sub(r"\w+", lambda word: new.get(word[0], word[0]), name)
        text += before + name
        entity = entities.setdefault(tag, {"id": prefix + tag, "name": name, "type": TYPES[tag[0]], "mentions": []})
        entity["mentions"].append((len(text) - len(name), len(text)))
    record["text"] = text + pieces[-1]
    # A document has one agreement, to which all roles belong.
    agreement = next((e["id"] for e in [*record["entities"], *entities.values()] if e["type"] == "Agreement"), None)
    record["entities"] += entities.values()
    for source, kind, target, ended, since, until in marked.facts:
        is_role = kind in {"PARTY_TO", "DATED", "EFFECTIVE_ON", "GOVERNED_BY"}
        ends = [agreement if is_role and tag[0] == "G" else prefix + tag for tag in (source, target)]
        dates = [tag and iso_date(entities[tag]["name"]) for tag in (since, until)]
        relation = {"source": ends[0], "type": kind, "target": ends[1], "ended": bool(ended)}
        record["relations"].append(relation | {"valid_from": dates[0], "valid_to": dates[1]})
