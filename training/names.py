"""Random names, so that the reader learns sentences and not the names in them."""

import random
import re

from faker import Faker

from kgbuilder.names import TITLES

LOCALES = (
    "en_US en_GB en_IE en_IN en_NZ de_DE fr_FR es_ES it_IT pt_BR nl_NL sv_SE no_NO fi_FI tr_TR pl_PL id_ID".split()
)
SYLLABLES = (
    "ar bel cor dax en fen gal hol ix jun kor lum mer nov or pel quo ren sol tal ul ver wyn zen ta ri mo vi".split()
)
INTRODUCTIONS = {
    "O": ["has grown quickly.", "is well known.", "employs many people.", "had a difficult year.", "is not large."],
    "M": ["is a lawyer.", "was a painter.", "spoke first.", "is an engineer and writer.", "has had a long career."],
    "F": ["is a doctor.", "was a singer.", "gave the talk.", "is a teacher and author.", "is widely admired."],
}


class Names:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.fakers = [Faker(locale) for locale in LOCALES]
        for faker in self.fakers:
            faker.seed_instance(rng.random())

    def given(self, kind: str) -> str:
        faker = self.rng.choice(self.fakers)
        return (faker.first_name_male() if kind == "M" else faker.first_name_female()).split()[0]

    def family(self) -> str:
        return self.rng.choice(self.fakers).last_name().split()[-1]

    def brand(self) -> str:
        invented = "".join(self.rng.sample(SYLLABLES, self.rng.randint(2, 3))).capitalize()
        return invented if self.rng.random() < 0.6 else self.family()

    def whole(self, kind: str) -> str:
        if kind == "O":
            return f"{self.brand()} {self.rng.choice(['Group', 'Systems', 'Media', 'Bank', 'Foods', ''])}".strip()
        return f"{self.given(kind)} {self.family()}"

    def introduction(self, kind: str) -> str:
        return self.rng.choice(INTRODUCTIONS[kind])

    def replacements(self, marks: list[tuple[str, str]]) -> dict[str, str]:
        """New words for the distinctive words of a text's names. People who share a surname still do."""
        places = {word for tag, name in marks if tag[0] == "L" for word in name.split()}
        new: dict[str, str] = {}
        for tag, name in sorted(marks, key=lambda mark: -len(mark[1].split())):
            words = [word for word in re.findall(r"\w+", name) if word.lower() not in TITLES]
            if tag[0] in "MF" and words:
                if len(words) > 1:
                    new.setdefault(words[0], self.given(tag[0]))
                is_family = len(words) > 1 or re.match(r"(Mr|Dr|Ms|Miss)", name)
                new.setdefault(words[-1], self.family() if is_family else self.given(tag[0]))
            elif tag[0] in "ORC" and not re.search(r"\b(of|for|Party)\b", name) and self.rng.random() < 0.7 and words:
                brand = self.brand()
                new.setdefault(
                    words[0], brand.lower() if name.islower() else brand.upper() if name.isupper() else brand
                )
        return {old: word for old, word in new.items() if old not in places and len(old) > 2}
