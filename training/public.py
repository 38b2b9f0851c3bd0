"""The public sets as training records. Each was labelled for less than the reader learns, and says for what."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from kgbuilder.dates import iso_date
from kgbuilder.names import is_pronoun
from kgbuilder.reading.segments import chunks
from kgbuilder.records import Document
from training.names import Names

TECHNICAL = ["DEPENDS_ON", "REPLACES", "IMPLEMENTS"]
LEGAL = ["PARTY_TO", "DATED", "EFFECTIVE_ON", "GOVERNED_BY"]
KIN = "son|daughter|child|father|mother|parent|papa|mam|born|heir|brother|sister|sibling|twin|boy|girl|famil|baby"
# A text without any of a type's cues cannot state it, so it is a negative example even where nobody checked.
CUES = {
    "BORN_IN": r"born|birth|native|from|b\.|\(",
    "BORN_ON": r"born|birth|b\.|\(",
    "DIED_IN": r"die|death|dead|kill|murder|passed|\(",
    "DIED_ON": r"die|death|dead|kill|murder|passed|\(",
    "SPOUSE_OF": "marri|marry|wife|wive|husband|widow|spouse|wed|divorc|couple|parent|son|daughter|consort|bride",
    "CHILD_OF": KIN,
    "SIBLING_OF": KIN,
    "EDUCATED_AT": "stud|educat|graduat|school|colleg|universit|degree|attend|alum|academy|institut|train",
    "MEMBER_OF_PARTY": "part|politic|democrat|republic|labo|conservat|liberal|socialist|communist|elect|member",
    "RECEIVED_AWARD": "award|prize|won|win|receiv|medal|hono|order",
    "FOUNDED_BY": "found|establish|start|creat|form|launch|set up|began|open|built|organi",
    "FOUNDED_ON": "found|establish|start|creat|form|launch|set up|began|open|built|organi|since|incorporat",
}
FEWREL_UNRELATED = (
    "CROSSES FOLLOWS FOLLOWED_BY MAIN_SUBJECT MOVEMENT TRIBUTARY PARTICIPANT PARTICIPANT_OF CHARACTERS PLATFORM LEAGUE "
    "RECORD_LABEL DISTRIBUTOR ORIGINAL_NETWORK PARTICIPATING_TEAM WINNER SAID_TO_BE_THE_SAME_AS"
).split()
MADE = {"DEVELOPER": "Product", "MANUFACTURER": "Product"} | dict.fromkeys(
    ["AUTHOR", "DIRECTOR", "COMPOSER", "PERFORMER", "LYRICS_BY", "SCREENWRITER", "RECORD_LABEL", "CAST_MEMBER"], "Work"
)
TERM = re.compile(r"[\"“]([A-Za-z][^\"“”\n]{0,40}?)[,.]?[\"”]")
TITLE = re.compile(r"(?i:this)\s+((?:(?:[A-Z][\w-]+,?|and|&)\s+){1,7}(?:Agreement|AGREEMENT|Contract|CONTRACT))")
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?:{MONTH}\s+\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?\s+(?:day\s+of\s+)?{MONTH}),?\s+\d{{4}}", re.I
)


class PublicSets:
    def __init__(self, folder: Path, rng: random.Random, names: Names) -> None:
        self.folder, self.rng, self.names = folder, rng, names
        vocabulary = json.loads((folder / "extraction/vocabulary.json").read_text())
        self.general = list(vocabulary)
        self.canonical = {
            label: (name, label in spec.get("inverse_of", []))
            for name, spec in vocabulary.items()
            for label in [name, *spec.get("same_as", []), *spec.get("inverse_of", [])]
        }

    def records(self) -> Iterator[dict]:
        for source in (self.redocred, self.docred, self.knowledgenet, self.fewrel, self.litbank, self.cuad):
            for record in source():
                yield {"category": "other", **record, "id": f"{source.__name__}/{record['id']}"}

    def read(self, name: str) -> list[dict]:
        with gzip.open(self.folder / f"{name}-train.jsonl.gz", "rt") as lines:
            return [json.loads(line) for line in lines]

    def relations(self, record: dict) -> list[dict]:
        found = []
        for relation in record["relations"]:
            if relation["type"] in self.canonical:
                kind, inverse = self.canonical[relation["type"]]
                source, target = [relation["source"], relation["target"]][:: -1 if inverse else 1]
                found.append({"source": source, "type": kind, "target": target})
        return found

    def redocred(self) -> Iterator[dict]:
        for record in self.read("extraction/redocred"):
            finer = {r["source"]: MADE[r["type"]] for r in record["relations"] if r["type"] in MADE}
            finer |= {r["target"]: "Award" for r in record["relations"] if r["type"] == "AWARD_RECEIVED"}
            for entity in record["entities"]:
                entity["type"] = finer.get(entity["id"], "Thing") if entity["type"] == "Thing" else entity["type"]
            checked = self.general + LEGAL
            # Twice, since these are the only long texts with every fact labelled.
            for copy in range(2):
                yield {
                    **record,
                    "id": f"{record['id']}#{copy}",
                    "relations": self.relations(record),
                    "checked": checked,
                }

    def docred(self) -> Iterator[dict]:
        for record in self.read("extraction/docred-entities"):
            yield {**record, "checked": LEGAL + uncued(record["text"])}

    def knowledgenet(self) -> Iterator[dict]:
        for record in self.read("extraction/knowledgenet"):
            checked = [self.canonical[kind][0] for kind in record["checked"]]
            for copy in range(2):
                if named := self.with_names({**record, "relations": self.relations(record)}):
                    labels = {"checked": checked + uncued(record["text"]) + LEGAL + TECHNICAL, "coverage": "facts"}
                    yield {**named, **labels, "id": f"{record['id']}#{copy}"}

    def with_names(self, record: dict) -> dict | None:
        """The set lets a pronoun be an entity. Name it: in its place, or in a sentence before."""
        text, entities, unnamed = record["text"], [], []
        for entity in record["entities"]:
            words = [(span, text[slice(*span)]) for span in sorted(entity["mentions"])]
            named = [span for span, word in words if not is_pronoun(word) and not word.islower()]
            if named:
                entities.append({"id": entity["id"], "mentions": named})
            else:
                unnamed.append((entity["id"], *words[0]))
        if not unnamed:
            return {**record, "entities": entities}
        subject, (start, end), word = unnamed[0]
        kind = {"he": "M", "his": "M", "him": "M", "she": "F", "her": "F", "it": "O", "its": "O"}.get(word.lower())
        # A pronoun that was left apart from a name in its own sentence may well stand for that name.
        if len(unnamed) > 1 or not kind or (start > 60 and word.islower()):
            return None
        name = self.names.whole(kind)
        if word.lower() in {"he", "she", "it"} and self.rng.random() < 0.5:
            inserted, place, removed = name, start, end - start
        else:
            inserted, place, removed = f"{name} {self.names.introduction(kind)} ", 0, 0
        shift = len(inserted) - removed
        for entity in entities:
            entity["mentions"] = [[a + shift, b + shift] if a >= place else [a, b] for a, b in entity["mentions"]]
        entities.append({"id": subject, "mentions": [[place, place + len(name)]]})
        return {**record, "text": text[:place] + inserted + text[place + removed :], "entities": entities}

    def fewrel(self) -> Iterator[dict]:
        kin = ["SPOUSE_OF", "SIBLING_OF", "CHILD_OF"]
        for record in self.read("extraction/fewrel"):
            relations = self.relations(record)
            is_unrelated = record["relations"][0]["type"] in FEWREL_UNRELATED and self.rng.random() < 0.4
            if record["text"] != record["text"].lower() and (relations or is_unrelated):
                stated = [relation["type"] for relation in relations]
                checked = self.general if is_unrelated else kin if stated[0] in kin else stated
                yield {**record, "relations": relations, "checked": checked, "coverage": "pair"}

    def litbank(self) -> Iterator[dict]:
        possible = {*CUES, "LIVES_IN", "LOCATED_IN"}
        never = [kind for kind in self.general if kind not in possible] + LEGAL + TECHNICAL
        for record in self.read("narrative/litbank"):
            for part in chunks(Document(id="novel", text=record["text"]), 1300):
                entities = []
                for entity in record["entities"]:
                    inside = [
                        (a - part.start, b - part.start)
                        for a, b in entity["mentions"]
                        if part.start <= a < b <= part.end
                    ]
                    # "the amiable Miss Sedley" is called Miss Sedley.
                    trimmed = [(a + len(re.match(r"(?:The |[a-z][\w-]* )*", part.text[a:b])[0]), b) for a, b in inside]
                    if trimmed:
                        entities.append({**entity, "mentions": trimmed})
                homeless = ["LIVES_IN"] * (not re.search("live|living|resid|dwel|home|house|settle", part.text))
                yield {
                    "id": f"{record['id']}#{part.index}",
                    "text": part.text,
                    "category": "narrative",
                    "entities": entities,
                    "checked": never + homeless + uncued(part.text),
                }

    def cuad(self) -> Iterator[dict]:
        general = [kind for kind in self.general if kind not in {"HEADQUARTERED_IN", "LOCATED_IN", "OWNED_BY"}]
        for record in self.read("legal/cuad"):
            # What follows the parties teaches little, and would take a sixth of the training time.
            named = [spans(name, record["text"]) for listed in record["parties"] for name in party_names(listed)]
            text = record["text"][: max((found[0][1] for found in named if found), default=0) + 600].rpartition(" ")[0]
            terms = {" ".join(match[1].split()): match.span(1) for match in reversed(list(TERM.finditer(text)))}
            titles = [" ".join(match[1].split()) for match in TITLE.finditer(text)][:1]
            entities = [{"id": "@", "type": "Agreement", "mentions": [s for t in titles for s in spans(t, text)]}]
            entities += [{"id": t, "type": "DefinedTerm", "mentions": [s]} for t, s in terms.items() if t[0].isupper()]
            relations = []
            for party in dict.fromkeys(name for listed in record["parties"] for name in party_names(listed)):
                if party not in terms and (found := spans(party, text)):
                    entities.append({"id": party, "mentions": found})
                if party in {entity["id"] for entity in entities}:
                    first = terms.get(party) or spans(party, text)[0]
                    relations.append({"source": party, "type": "PARTY_TO", "target": "@", "evidence": [first]})
            checked = ["PARTY_TO", *TECHNICAL, *(kind for kind in general if kind not in {"WORKS_FOR", "LIVES_IN"})]
            dates: dict[str | None, list] = {}
            for match in DATE.finditer(text):
                dates.setdefault(iso_date(match[0]), []).append(match.span())
            entities += [{"id": f"@{iso}", "type": "Date", "mentions": found} for iso, found in dates.items()]
            for key, kind in (("agreement_date", "DATED"), ("effective_date", "EFFECTIVE_ON")):
                if parts := re.fullmatch(r"(\d+)/(\d+)/(\d{4})", record[key] or ""):
                    iso = f"{parts[3]}-{int(parts[1]):02}-{int(parts[2]):02}"
                    # The set copies the agreement's date where the text names no effective one.
                    if iso in dates and (kind == "DATED" or re.search("(?i)effective|commenc", text)):
                        relations.append({"source": "@", "type": kind, "target": f"@{iso}", "evidence": dates[iso][:1]})
                    checked.append(kind)
            labels = {"entities": entities, "relations": relations, "checked": checked, "coverage": "facts"}
            checked += ["GOVERNED_BY"] * (not re.search("(?i)governed|construed", text))
            yield {"id": record["id"], "text": text, "category": "legal", **labels}


def uncued(text: str) -> list[str]:
    return [kind for kind, cues in CUES.items() if not re.search(cues, text, re.IGNORECASE)]


def spans(phrase: str, text: str) -> list[tuple[int, int]]:
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    return [match.span() for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)]


def party_names(listed: str) -> list[str]:
    """A label may hold several names, or a whole phrase about them."""
    if re.search("(?i)part(y|ies)", listed):
        return []
    pieces = TERM.findall(listed) or re.split(r",?\s*\b(?:[dfa]/[bk]/a|dba)\b", listed)
    return [" ".join(piece.strip(' ,"“”()').split()) for piece in pieces if 1 < len(piece.strip()) < 80]
