"""Seeded documents about invented people, firms and towns, with the records that a perfect extractor would give."""

import random
from dataclasses import dataclass, field

from faker import Faker

LOCALES = ["en_US", "en_GB", "en_IE", "en_NZ", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "sv_SE", "no_NO", "pl_PL"]
TRADES = """Shipping Mills Foods Textiles Logistics Mining Robotics Timber Insurance Instruments Motors Publishing
Ceramics Fisheries Software Aviation Chemicals Optics Breweries Steel Energy Pharma Studios Freight""".split()
LEGAL_FORMS = ["Ltd.", "Inc.", "GmbH", "AB", "PLC", "LLC"]
# The chance that a mention is of something new, and that it is of one of the first few, which so become hubs.
NEW, HUB, HUBS = 0.62, 0.08, 5
FACTS = [
    ("Person", "WORKS_FOR", "Organization", "{} has worked for {} since the spring."),
    ("Organization", "HEADQUARTERED_IN", "Location", "{} keeps its head office in {}."),
    ("Person", "BORN_IN", "Location", "{} was born in {}."),
    ("Organization", "FOUNDED_BY", "Person", "{} was founded by {}."),
    ("Organization", "OWNED_BY", "Organization", "{} is owned by {}."),
    ("Person", "SPOUSE_OF", "Person", "{} is married to {}."),
]


@dataclass
class Thing:
    id: str
    type: str
    # The first is the usual one.
    spellings: list[str]
    # The other end of each of its facts, so that documents agree and repeat each other.
    facts: dict[str, "Thing"] = field(default_factory=dict)


class World:
    """It grows as documents are drawn. What has been mentioned often is likely to be mentioned again."""

    def __init__(self, seed=1):
        self._random = random.Random(seed)
        self._fakers = [Faker(locale) for locale in LOCALES]
        for faker in self._fakers:
            faker.seed_instance(seed)
        self._mentioned = {"Person": [], "Organization": [], "Location": []}
        self._taken = set()
        self.documents = 0
        # What each record's entities really are, by document and entity id.
        self.truth = {}

    def records(self, count, *, sentences=5):
        for _ in range(count):
            yield self.record([self._fact() for _ in range(sentences)])

    def write(self, folder, count, *, sentences=5):
        folder.mkdir()
        for record in self.records(count, sentences=sentences):
            (folder / f"{record['id']}.txt").write_text(record["text"], "utf-8")
        return folder

    def record(self, facts):
        """Of a new document that states these facts: each a source, a row of FACTS and a target."""
        self.documents += 1
        name, text, entities, relations = f"doc{self.documents:06}", "", {}, []
        for source, (_, kind, _, pattern), target in facts:
            start = len(text)
            for thing, after in zip((source, target), pattern.split("{}")[1:], strict=True):
                entity = entities.setdefault(thing.id, self._entity(thing, f"e{len(entities)}"))
                self.truth[name, entity["id"]] = thing.id
                entity["mentions"].append([len(text), len(text) + len(entity["name"])])
                text += entity["name"] + after
            ends = {"source": entities[source.id]["id"], "target": entities[target.id]["id"]}
            confidence = round(self._random.uniform(0.7, 1), 2)
            relations.append({**ends, "type": kind, "evidence": [[start, len(text)]], "confidence": confidence})
            text += " "
        return {"id": name, "text": text.strip(), "entities": list(entities.values()), "relations": relations}

    def new(self, kind):
        while (spellings := self._spellings(kind))[0] in self._taken:
            pass
        self._taken.add(spellings[0])
        return Thing(f"t{len(self._taken)}", kind, spellings)

    def _fact(self):
        row = self._random.choice(FACTS)
        source = self._draw(row[0])
        while source.facts.get(row[1], source) is source:
            source.facts[row[1]] = self._draw(row[2])
        return source, row, source.facts[row[1]]

    def _draw(self, kind):
        earlier, chance = self._mentioned[kind], self._random.random()
        if chance < NEW or len(earlier) < HUBS:
            earlier.append(self.new(kind))
        else:
            earlier.append(self._random.choice(earlier[:HUBS] if chance < NEW + HUB else earlier))
        return earlier[-1]

    def _entity(self, thing, local_id):
        name = thing.spellings[0] if self._random.random() < 0.7 else self._random.choice(thing.spellings)
        description = f"{thing.type.lower()} named in report {self.documents}"
        return {"id": local_id, "name": name, "type": thing.type, "description": description, "mentions": []}

    def _spellings(self, kind):
        faker, other = self._random.choices(self._fakers, k=2)
        first, last = faker.first_name(), other.last_name()
        if kind == "Person":
            return [f"{first} {last}", f"Dr. {first} {last}", f"{last}, {first}", f"{first[0]}. {last}"]
        if kind == "Location":
            return [town := faker.city(), town, town.upper()]
        trade, form = self._random.choice(TRADES), self._random.choice(LEGAL_FORMS)
        name = f"{last} {trade}" if self._random.random() < 0.5 else f"{last} {faker.last_name()} {trade}"
        slip = name.replace(trade, trade[:2] + trade[3] + trade[2] + trade[4:])
        return [name, f"{name} {form}", f"{name} {form}".upper(), slip]
