"""Answers with no chat model: spans and sentences of the sources, and the entailment model's verdicts."""

import re
from dataclasses import dataclass

from kgbuilder.answering.citations import cite
from kgbuilder.answering.results import Chunk, Citation, Cited, Verdict
from kgbuilder.answering.retrieval.question import Question
from kgbuilder.models.entailment import inferences
from kgbuilder.models.spans import answer_spans
from kgbuilder.names import tidy
from kgbuilder.reading.segments import sentences
from kgbuilder.records import Span
from kgbuilder.terms import indexed, plain_words, terms

READ = 3
MAX_SENTENCES, MAX_PREMISES = 3, 4
# The shares of a question's words, and of its names, that its evidence must have.
MIN_WORDS, MIN_NAMES = 0.55, 0.7
# How much the span model may doubt its best span. It learned on questions of one step, and doubts all longer ones.
MIN_MARGIN = -13.5
# It may doubt less, by this much for each share of the question's words short of ENOUGH_WORDS.
ENOUGH_WORDS, STRICTER = 0.8, 40
SURE = 0.8
_YES_OR_NO = re.compile(r"(?i)\s*(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|must|should)\b")
_ASKS = re.compile(r"(?i)\?\s*$|^\s*(?:who|whom|whose|what|when|where|which|why|how)\b")
_NAME = re.compile(r"(?<=\s)[\"“(]?([^\W\d_a-z][\w-]+(?: [^\W\d_a-z][\w-]+)*)")


@dataclass(frozen=True)
class Sentence:
    chunk: Chunk
    span: Span
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return tidy(self.chunk.text[slice(*self.span)])


def answer(text: str, chunks: list[Chunk]) -> tuple[str, list[Cited], list[str]]:
    """The answer's span, its supporting sentences, and the gaps."""
    question, said = Question(text), _sentences(chunks[:READ])
    if lack := _lack(text, question, _sentences(chunks[: READ + 2])):
        return "", [], [lack]
    if _YES_OR_NO.match(text) and " or " not in text:
        note = "These sentences bear on the question. To get a yes or no, use a chat model, or `assess` a statement."
        return "", _cited(_covering(question, said, [])), [note]
    span, sentence, margin = _best_span(text, question, said)
    support = _covering(question, said, [sentence]) if sentence else []
    shortfall = max(ENOUGH_WORDS - question.share(term for each in support for term in each.terms), 0)
    if not support or margin < MIN_MARGIN + STRICTER * shortfall:
        return "", [], ["The documents touch on the subject, but no passage answers the question."]
    return span, _cited(support), []


def coverage(text: str, chunks: list[Chunk]) -> tuple[int, list[Citation], list[str]]:
    """Half of the score is for having the words, and half for settling the matter."""
    question, said = Question(text), _sentences(chunks[: READ + 2])
    closest = _covering(question, said, [])
    share = question.share(term for sentence in closest for term in sentence.terms)
    if lack := _lack(text, question, said):
        return round(30 * share), [], [lack]
    if _ASKS.search(text):
        _, statements, gaps = answer(text, chunks)
        citations = [citation for statement in statements for citation in statement.citations]
        settled = 0.5 if citations and gaps else float(bool(citations))
    else:
        _, settled, citations = verdict(text, chunks)
        gaps = [] if citations else ["The documents touch on the subject, but no passage settles it."]
    return round(50 * share + 50 * settled), citations, gaps


def verdict(claim: str, chunks: list[Chunk]) -> tuple[Verdict, float, list[Citation]]:
    """The label, how far the evidence settles the claim, and the sentences that do."""
    question, said = Question(claim), _sentences(chunks)
    ranked = sorted(range(len(said)), key=lambda n: -question.share(said[n].terms))[:MAX_PREMISES]
    # A sentence alone; after the one before it, which its pronouns may need; and those that have most words together.
    premises = [[said[n]] for n in ranked]
    premises += [said[n - 1 : n + 1] for n in ranked[:2] if n and said[n - 1].chunk is said[n].chunk]
    premises += [together] if len(together := _covering(question, said, [])) > 1 else []
    found = inferences([(" ".join(sentence.text for sentence in premise), claim) for premise in premises])
    for label, name in (("yes", "entailment"), ("no", "contradiction")):
        fitting = [
            (scores[name], premise)
            for scores, premise in zip(found, premises, strict=True)
            if scores[name] >= SURE and _is_about(claim, question, premise)
        ]
        if fitting:
            score, premise = fitting[0]
            return "yes" if label == "yes" else "no", score, [cite(s.chunk, s.span) for s in premise]
    return "unsure", 0.0, []


def _is_about(claim: str, question: Question, premise: list[Sentence]) -> bool:
    """The entailment model calls any other subject a contradiction. So the premise must have half of the claim's
    words, and among them one that is no name: "Ada was born in Oslo" says nothing against "Ada owns a yacht"."""
    found = {term for sentence in premise for term in sentence.terms}
    names = set(terms(" ".join(_NAME.findall(f" {claim}"))))
    predicate = {term for term, weight in question.weights.items() if weight and term not in names}
    return question.share(found) >= 0.5 and (
        not predicate or 2 * question.share(predicate & found) >= question.share(predicate)
    )


def _sentences(chunks: list[Chunk]) -> list[Sentence]:
    spans = ((chunk, span) for chunk in chunks for span in sentences(chunk.text))
    return [Sentence(chunk, span, frozenset(terms(chunk.text[slice(*span)]))) for chunk, span in spans]


def _lack(text: str, question: Question, said: list[Sentence]) -> str | None:
    """Words are easily found apart, so a name must stand as such, and the rest in a few sentences."""
    context = indexed(" ".join(sentence.text for sentence in said))
    names = {name: terms(name) for name in _NAME.findall(text) if name[0].isupper()}
    # Texts add and drop middle names, so a name's words may stand a little apart.
    absent = [
        n for n, own in names.items() if not re.search(r"(?: \w+){0,2}".join(f" {t}" for t in own) + " ", context)
    ]
    if sum(len(names[name]) for name in absent) <= (1 - MIN_NAMES) * sum(map(len, names.values())):
        found = {term for sentence in _covering(question, said, []) for term in sentence.terms}
        if question.share(found) >= MIN_WORDS:
            return None
        absent = [word for word in re.findall(r"\w+", text[:1000]) if question.share(set(terms(word)) - found) > 0.05]
    return f"The closest passages say nothing of: {', '.join(dict.fromkeys(absent)) or 'the question'}."


def _best_span(text: str, question: Question, said: list[Sentence]) -> tuple[str, Sentence | None, float]:
    context, places = "", []
    for sentence in said:
        places.append((len(context), len(context) + len(sentence.text), sentence))
        context += f"{sentence.text} "
    for margin, (start, end) in answer_spans(text, context):
        span = context[start:end].strip()
        home = next((sentence for low, high, sentence in places if low <= start and end <= high), None)
        # An answer tells something new, unless the question offers a choice.
        if home and plain_words(span) and (" or " in text or not set(terms(span)) <= question.weights.keys()):
            return span, home, margin
    return "", None, 0


def _covering(question: Question, said: list[Sentence], chosen: list[Sentence]) -> list[Sentence]:
    """These, and further sentences while each adds a good part of the question's words."""
    while said and len(chosen) < MAX_SENTENCES:
        found = {term for sentence in chosen for term in sentence.terms}
        gains = [question.share(sentence.terms - found) for sentence in said]
        if max(gains) < 0.1:
            break
        chosen = [*chosen, said[gains.index(max(gains))]]
    return chosen


def _cited(chosen: list[Sentence]) -> list[Cited]:
    return [Cited(text=sentence.text, citations=[cite(sentence.chunk, sentence.span)]) for sentence in chosen]
