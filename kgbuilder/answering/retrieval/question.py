"""A question's words, weighed by how much each tells."""

from collections.abc import Container, Iterable
from itertools import pairwise

from kgbuilder.identity.keys import called_key
from kgbuilder.terms import information, plain_words, terms

MAX_WORDS = 200
MAX_NAME_WORDS = 10
# Less telling words would only make the index read long lists.
MIN_SOUGHT = 0.15


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = plain_words(text)[:MAX_WORDS]
        self.terms = terms(" ".join(self.words))
        self.weights = dict(zip(self.terms, map(information, self.words), strict=True))
        self._total = sum(self.weights.values()) or 1
        # Terms and pairs of terms, spaced as in `indexed`, each with its share of the question.
        self.singles = {f" {term} ": weight / self._total for term, weight in self.weights.items() if weight}
        self.pairs = {
            f" {a} {b} ": (self.weights[a] + self.weights[b]) / 2 / self._total for a, b in pairwise(self.terms)
        }

    def lucene(self) -> str:
        return " ".join([term for term, weight in self.weights.items() if weight >= MIN_SOUGHT] or self.weights)

    def name_keys(self) -> dict[str, range]:
        """The look-up key of every run of words that may be a name, with the positions of those words."""
        ends = range(len(self.words) + 1)
        runs = (range(start, end) for start in ends for end in ends[start + 1 : start + MAX_NAME_WORDS + 1])
        telling = (run for run in runs if any(self.weights[self.terms[n]] for n in run))
        return {key: run for run in telling if (key := called_key(self.words[run.start : run.stop]))}

    def rest(self, missing: Container[str]) -> str:
        """Its small words and those whose terms are missing; nothing if none is."""
        pairs = list(zip(self.words, self.terms, strict=True))
        is_open = any(f" {term} " in missing for _, term in pairs)
        return " ".join(word for word, term in pairs if f" {term} " in missing or not self.weights[term]) * is_open

    def share(self, found: Iterable[str]) -> float:
        """Of the question, in these terms."""
        return sum(self.weights.get(term, 0) for term in set(found)) / self._total
