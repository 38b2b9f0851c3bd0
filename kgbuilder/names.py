"""What the spellings of a name have in common."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Gender = Literal["male", "female"]

_MALE = "mr mister master sir lord king prince duke earl count baron uncle father brother monsieur herr don signor"
_FEMALE = "mrs ms miss lady dame queen princess duchess countess baroness aunt mother sister madame mme frau signora"
_NEUTRAL = "dr doctor prof professor rev reverend captain capt colonel col major general lieutenant inspector judge"
TITLES: dict[str, Gender | None] = {
    **dict.fromkeys(_MALE.split(), "male"),
    **dict.fromkeys(_FEMALE.split(), "female"),
    **dict.fromkeys(_NEUTRAL.split()),
}
PRONOUNS = frozenset("i me my we us our you your he him his she her hers it its they them their".split())
LEGAL_FORMS = frozenset(
    "ab ag as asa bv co company corp corporation gmbh inc incorporated limited llc llp lp ltd nv oy plc pte pty "
    "sa sarl sas spa srl".split()
)


def tidy(text: str) -> str:
    """One line, in composed form."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def words(name: str) -> list[str]:
    """Folded words without punctuation or a leading article; `I.B.M.` is one word, and `C++` is not `C#`."""
    text = unicodedata.normalize("NFKC", name).casefold().replace("&", " and ")
    text = re.sub(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)|['’]", "", text)
    text = re.sub(r"(?<=\d)\.(?=\d)", "\0", text)
    kept = "".join(c if c in "+#\0" or unicodedata.category(c)[0] in "LMNS" else " " for c in text)
    found = kept.replace("\0", ".").split()
    return found[1:] if len(found) > 1 and found[0] == "the" else found


def name_key(name: str) -> str:
    return "".join(words(name)) or tidy(name)


def is_pronoun(spelling: str) -> bool:
    # "US" and "IT" are names.
    return spelling.lower() in PRONOUNS and (len(spelling) == 1 or not spelling.isupper())


def without_legal_form(name_words: list[str]) -> list[str]:
    kept = list(name_words)
    while len(kept) > 1 and kept[-1] in LEGAL_FORMS | {"and"}:
        kept.pop()
    return kept


def acronyms(name: str) -> set[str]:
    """The initials of a name, with and without its small words and its legal form."""
    found = set()
    for parts in (words(name), without_legal_form(words(name))):
        found.add("".join(word[0] for word in parts))
        found.add("".join(word[0] for word in parts if word not in {"of", "and", "for", "the", "de", "on", "in"}))
    return {letters for letters in found if len(letters) > 1}


@dataclass(frozen=True)
class PersonName:
    titles: frozenset[str]
    words: tuple[str, ...]

    @classmethod
    def parse(cls, name: str) -> "PersonName":
        family, _, given = name.partition(",")
        inverted = len(words(family)) == 1 and words(given) and words(given)[0] not in {"jr", "sr"}
        parts = words(f"{given} {family}" if inverted else name)
        titles = set()
        while len(parts) > 1 and parts[0] in TITLES:
            titles.add(parts.pop(0))
        return cls(frozenset(titles), tuple(parts))

    @property
    def gender(self) -> Gender | None:
        return next((gender for title in sorted(self.titles) if (gender := TITLES[title])), None)

    def conflicts_with(self, other: "PersonName") -> bool:
        """Mr. Bennet is not Mrs. Bennet, and Mrs. Bennet is not Miss Bennet."""
        genders = {self.gender, other.gender} - {None}
        return len(genders) > 1 or {"mrs", "miss"} <= self.titles | other.titles

    def shortens(self, other: "PersonName") -> bool:
        """Whether each word stands, in order, for a word of the other name, perhaps as an initial."""
        remaining = iter(other.words)
        return all(any(word in (full, full[0]) for full in remaining) for word in self.words)
