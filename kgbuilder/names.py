"""What the spellings of a name have in common."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

Gender = Literal["male", "female"]
# A batch asks about each of its names many times.
REMEMBERED = 20_000

_MALE = "mr mister master sir lord king prince duke earl count baron uncle father brother monsieur herr don signor"
_FEMALE = "mrs ms miss lady dame queen princess duchess countess baroness aunt mother sister madame mme frau signora"
_NEUTRAL = "dr doctor prof professor rev reverend captain capt colonel col major general lieutenant inspector judge"
TITLES: dict[str, Gender | None] = {
    **dict.fromkeys(_MALE.split(), "male"),
    **dict.fromkeys(_FEMALE.split(), "female"),
    **dict.fromkeys(_NEUTRAL.split()),
}
PRONOUNS = frozenset("i me my we us our you your he him his she her hers it its they them their".split())
# Each legal form, with its short spelling.
LEGAL_FORMS = {"company": "co", "corporation": "corp", "incorporated": "inc", "limited": "ltd"} | {
    form: form
    for form in "ab ag as asa bv co corp gmbh inc llc llp lp ltd nv oy plc pte pty sa sarl sas spa srl".split()
}
_GENERATIONS = {"jr": "jr", "junior": "jr", "sr": "sr", "senior": "sr"} | {
    n: n for n in "ii iii iv vi vii viii".split()
}
_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_NUMBERED = re.compile(r".*\d.*|[ivxl]{2,}")


def tidy(text: str) -> str:
    """One line, in composed form."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def words(name: str) -> list[str]:
    """Folded words without punctuation or a leading article; `I.B.M.` is one word, and `C++` is not `C#`."""
    return list(_words(name))


@lru_cache(maxsize=REMEMBERED)
def _words(name: str) -> list[str]:
    text = unicodedata.normalize("NFKC", name).casefold().replace("&", " and ")
    if not text.replace(" ", "").isalpha():
        text = re.sub(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)|['’]", "", text)
        text = re.sub(r"(?<=\d)\.(?=\d)", "\0", text)
        text = "".join(c if c in "+#\0" or unicodedata.category(c)[0] in "LMNS" else " " for c in text)
    found = text.replace("\0", ".").split()
    return found[1:] if len(found) > 1 and found[0] == "the" else found


@lru_cache(maxsize=REMEMBERED)
def name_key(name: str) -> str:
    return run_together(words(name)) or tidy(name)


def run_together(name_words: Iterable[str]) -> str:
    """Spaces mean nothing, except between numbers: 1-12 is not 11-2."""
    return _IDLE_SPACE.sub("", " ".join(name_words))


def is_numbered(word: str) -> bool:
    return bool(_NUMBERED.fullmatch(word))


def is_pronoun(spelling: str) -> bool:
    # "US" and "IT" are names.
    return spelling.lower() in PRONOUNS and (len(spelling) == 1 or not spelling.isupper())


def without_legal_form(name_words: list[str]) -> list[str]:
    kept = list(name_words)
    while len(kept) > 1 and (kept[-1] in LEGAL_FORMS or kept[-1] == "and"):
        kept.pop()
    return kept


def legal_forms_differ(one: str, other: str) -> bool:
    """Norvane Ltd. is not Norvane Inc., though either may be Norvane or the Norvane Company."""
    left, right = (
        {LEGAL_FORMS.get(word) for word in parts[len(without_legal_form(parts)) :]} - {None, "co"}
        for parts in (words(one), words(other))
    )
    return bool(left and right and left.isdisjoint(right))


def is_acronym(spelling: str) -> bool:
    """IBM, I.B.M., PvdA and A&P, but not DeepMind."""
    letters = spelling.replace(". ", "").replace(".", "")
    capitals = sum(map(str.isupper, letters))
    return " " not in letters and len(letters) <= 8 and capitals >= max(2, len(letters) / 2)


def acronyms(name: str) -> set[str]:
    """The initials of a name, with and without its small words and its legal form."""
    found = set()
    article = ["the"] * name.lower().startswith("the ")
    for parts in (article + words(name), without_legal_form(words(name))):
        found.add("".join(word[0] for word in parts))
        found.add("".join(word[0] for word in parts if word not in {"of", "and", "for", "the", "de", "on", "in"}))
    return {letters for letters in found if len(letters) > 1}


@cache
def _given_names() -> dict[str, Gender]:
    from faker.providers.person.en import Provider

    female, male = (
        {name.casefold() for name in names} for names in (Provider.first_names_female, Provider.first_names_male)
    )
    return {**dict.fromkeys(female - male, "female"), **dict.fromkeys(male - female, "male")}


@dataclass(frozen=True)
class PersonName:
    titles: frozenset[str]
    words: tuple[str, ...]
    generation: str | None

    @staticmethod
    @lru_cache(maxsize=REMEMBERED)
    def parse(name: str) -> "PersonName":
        name = re.sub(r"['’]s$|,? (?:Ph\.?D|M\.D|Esq|MBA|[COM]BE|FRS)\.?$", "", name)
        family, _, given = name.partition(",")
        inverted = len(words(family)) == 1 and words(given) and words(given)[0] not in _GENERATIONS
        parts = words(f"{given} {family}" if inverted else name)
        titles = set()
        while len(parts) > 1 and parts[0] in TITLES:
            titles.add(parts.pop(0))
        generation = _GENERATIONS[parts.pop()] if len(parts) > 1 and parts[-1] in _GENERATIONS else None
        return PersonName(frozenset(titles), tuple(parts), generation)

    @property
    def gender(self) -> Gender | None:
        return next((gender for title in sorted(self.titles) if (gender := TITLES[title])), None)

    @property
    def likely_gender(self) -> Gender | None:
        """A hint for choosing between people, never a reason to keep two names apart."""
        return self.gender or (_given_names().get(self.words[0]) if len(self.words) > 1 else None)

    @property
    def fullness(self) -> tuple[int, ...]:
        return len(self.words), sum(map(len, self.words)), len(self.titles)

    def conflicts_with(self, other: "PersonName") -> bool:
        """Mr. Bennet is not Mrs. Bennet, nor she Miss Bennet; John Smith Jr. is not John Smith."""
        genders = {self.gender, other.gender} - {None}
        are_full = all(name.generation or len(name.words) > 1 for name in (self, other))
        differ_in_age = are_full and self.generation != other.generation
        return len(genders) > 1 or {"mrs", "miss"} <= self.titles | other.titles or differ_in_age

    def shortens(self, other: "PersonName") -> bool:
        """Whether each word stands, in order, for a word of the other name, perhaps as an initial."""
        has_middle_name = 2 < len(self.words) < len(other.words) and self.words[0] == other.words[0]
        if has_middle_name and self.words[1][0] != other.words[1][0]:  # George W. Bush is not George H. W. Bush.
            return False
        remaining = iter(other.words)
        return all(any(word in (full, full[0]) for full in remaining) for word in self.words)
