"""An answer as a span of the sources."""

import re

from kgbuilder.answering.citations import cite
from kgbuilder.answering.local.evidence import SEARCHED, Sentence, covering, lack, sentences_of
from kgbuilder.answering.results import Chunk, Cited
from kgbuilder.answering.retrieval.question import Question
from kgbuilder.models.relevance import relevance
from kgbuilder.models.spans import answer_spans
from kgbuilder.terms import plain_words, terms

READ = 3
PASSAGE, MAX_PASSAGES = 600, 40
# Shorter questions seldom take several steps.
CHAIN_WORDS = 9
# The span model learned on questions of one step, so it may doubt its answer to a chain this much. It may doubt less,
# by STRICTER for each share of the question's words that the evidence is short of ENOUGH_WORDS.
MIN_MARGIN, ENOUGH_WORDS, STRICTER = -13.5, 0.8, 40
_YES_OR_NO = re.compile(r"(?i)\s*(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|must|should)\b")

Passage = list[Sentence]
Found = tuple[str, list[Sentence]]


def answer(text: str, chunks: list[Chunk]) -> tuple[str, list[Cited], list[str]]:
    """The answer's span, its supporting sentences, and the gaps."""
    question = Question(text)
    if missing := lack(text, question, sentences_of(chunks[:SEARCHED])):
        return "", [], [missing]
    passages = [passage for chunk in chunks for passage in _passages(chunk)][:MAX_PASSAGES]
    scores = relevance(text, [" ".join(sentence.text for sentence in passage) for passage in passages])
    ranked = sorted(zip(scores, passages, strict=True), key=lambda scored: -scored[0])
    leading = [s for chunk in chunks[:READ] for s in next((p for _, p in ranked if p[0].chunk is chunk), [])]
    if _YES_OR_NO.match(text) and " or " not in text:
        note = "These sentences bear on the question. To get a yes or no, use a chat model, or `assess` a statement."
        return "", _cited(covering(question, leading, [])), [note]
    is_chain = len(question.words) >= CHAIN_WORDS and len({chunk.document for chunk in chunks[:2]}) > 1
    if found := (is_chain and _across(question, leading)) or _within(question, ranked[:READ]):
        return found[0], _cited(found[1]), []
    return "", [], ["The documents touch on the subject, but no passage answers the question."]


def _within(question: Question, ranked: list[tuple[float, Passage]]) -> Found | None:
    """From one passage. Its relevance counts for more than the span model's confidence, which is often misplaced."""
    best, found = 0.0, None
    for score, passage in ranked:
        span, sentence, margin = _best_span(question, passage)
        if sentence and (weight := score + min(margin, 4) / 4) > best:
            best, found = weight, (span, covering(question, passage, [sentence]))
    return found


def _across(question: Question, said: list[Sentence]) -> Found | None:
    span, sentence, margin = _best_span(question, said)
    support = covering(question, said, [sentence]) if sentence else []
    shortfall = max(ENOUGH_WORDS - question.share(term for each in support for term in each.terms), 0)
    return (span, support) if support and margin >= MIN_MARGIN + STRICTER * shortfall else None


def _passages(chunk: Chunk) -> list[Passage]:
    passages: list[Passage] = []
    for sentence in sentences_of([chunk]):
        if not passages or sentence.span[1] - passages[-1][0].span[0] > PASSAGE:
            passages.append([])
        passages[-1].append(sentence)
    return passages


def _best_span(question: Question, said: list[Sentence]) -> tuple[str, Sentence | None, float]:
    context, places = "", []
    for sentence in said:
        places.append((len(context), len(context) + len(sentence.text), sentence))
        context += f"{sentence.text} "
    for margin, (start, end) in answer_spans(question.text, context):
        span = context[start:end].strip()
        home = next((sentence for low, high, sentence in places if low <= start and end <= high), None)
        # An answer tells something new, unless the question offers a choice.
        if home and plain_words(span) and (" or " in question.text or not set(terms(span)) <= question.weights.keys()):
            return span, home, margin
    return "", None, 0


def _cited(chosen: list[Sentence]) -> list[Cited]:
    return [Cited(text=sentence.text, citations=[cite(sentence.chunk, sentence.span)]) for sentence in chosen]
