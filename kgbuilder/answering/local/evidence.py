"""The sentences of chunks, and how much of a question they have."""

import re
from dataclasses import dataclass

from kgbuilder.answering.results import Chunk
from kgbuilder.answering.retrieval.question import Question
from kgbuilder.names import tidy
from kgbuilder.reading.segments import sentences
from kgbuilder.records import Span
from kgbuilder.terms import indexed, terms

# The chunks in which a question's words are looked for.
SEARCHED = 5
MAX_SENTENCES = 3
# The shares of a question's words, and of its names, that its evidence must have.
MIN_WORDS, MIN_NAMES = 0.55, 0.7
NAME = re.compile(r"(?<=\s)[\"“(]?([^\W\d_a-z][\w-]+(?: [^\W\d_a-z][\w-]+)*)")


@dataclass(frozen=True)
class Sentence:
    chunk: Chunk
    span: Span
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return tidy(self.chunk.text[slice(*self.span)])


def sentences_of(chunks: list[Chunk]) -> list[Sentence]:
    spans = ((chunk, span) for chunk in chunks for span in sentences(chunk.text))
    return [Sentence(chunk, span, frozenset(terms(chunk.text[slice(*span)]))) for chunk, span in spans]


def lack(text: str, question: Question, said: list[Sentence]) -> str | None:
    """Words are easily found apart, so a name must stand as such, and the rest in a few sentences."""
    context = indexed(" ".join(sentence.text for sentence in said))
    names = {name: terms(name) for name in NAME.findall(text) if name[0].isupper()}
    # Texts add and drop middle names, so a name's words may stand a little apart.
    absent = [
        n for n, own in names.items() if not re.search(r"(?: \w+){0,2}".join(f" {t}" for t in own) + " ", context)
    ]
    if sum(len(names[name]) for name in absent) <= (1 - MIN_NAMES) * sum(map(len, names.values())):
        found = {term for sentence in covering(question, said, []) for term in sentence.terms}
        if question.share(found) >= MIN_WORDS:
            return None
        absent = [word for word in re.findall(r"\w+", text[:1000]) if question.share(set(terms(word)) - found) > 0.05]
    return f"The closest passages say nothing of: {', '.join(dict.fromkeys(absent)) or 'the question'}."


def covering(question: Question, said: list[Sentence], chosen: list[Sentence]) -> list[Sentence]:
    """These, and further sentences while each adds a good part of the question's words."""
    while said and len(chosen) < MAX_SENTENCES:
        found = {term for sentence in chosen for term in sentence.terms}
        gains = [question.share(sentence.terms - found) for sentence in said]
        if max(gains) < 0.1:
            break
        chosen = [*chosen, said[gains.index(max(gains))]]
    return chosen
