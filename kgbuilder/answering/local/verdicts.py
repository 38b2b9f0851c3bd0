"""Whether the sources bear a statement out, and how well they cover it."""

import re

from kgbuilder.answering.citations import cite
from kgbuilder.answering.local.answers import answer
from kgbuilder.answering.local.evidence import NAME, SEARCHED, Sentence, covering, lack, sentences_of
from kgbuilder.answering.results import Chunk, Citation, Verdict
from kgbuilder.answering.retrieval.question import Question
from kgbuilder.models.entailment import inferences
from kgbuilder.terms import terms

MAX_PREMISES = 4
SURE = 0.8
_ASKS = re.compile(r"(?i)\?\s*$|^\s*(?:who|whom|whose|what|when|where|which|why|how)\b")


def coverage(text: str, chunks: list[Chunk]) -> tuple[int, list[Citation], list[str]]:
    """Half of the score is for having the words, and half for settling the matter."""
    question, said = Question(text), sentences_of(chunks[:SEARCHED])
    closest = covering(question, said, [])
    share = question.share(term for sentence in closest for term in sentence.terms)
    if missing := lack(text, question, said):
        return round(30 * share), [], [missing]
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
    question, said = Question(claim), sentences_of(chunks)
    if not said:
        return "unsure", 0.0, []
    ranked = sorted(range(len(said)), key=lambda n: -question.share(said[n].terms))[:MAX_PREMISES]
    # A sentence alone; after the one before it, which its pronouns may need; and those that have most words together.
    premises = [[said[n]] for n in ranked]
    premises += [said[n - 1 : n + 1] for n in ranked[:2] if n and said[n - 1].chunk is said[n].chunk]
    premises.append(together := covering(question, said, []) or [*premises[0]])
    found = inferences([(" ".join(sentence.text for sentence in premise), claim) for premise in premises])
    for label, name in (("yes", "entailment"), ("no", "contradiction")):
        fitting = [
            (scores[name], premise)
            for scores, premise in zip(found, premises, strict=True)
            # Sentences from several places seem to contradict almost anything.
            if scores[name] >= SURE
            and (label == "yes" or premise is not together)
            and _is_about(claim, question, premise)
        ]
        if fitting:
            score, premise = fitting[0]
            return "yes" if label == "yes" else "no", score, [cite(s.chunk, s.span) for s in premise]
    return "unsure", 0.0, []


def _is_about(claim: str, question: Question, premise: list[Sentence]) -> bool:
    """The entailment model calls any other subject a contradiction. So the premise must have half of the claim's
    words, and among them one that is no name: "Ada was born in Oslo" says nothing against "Ada owns a yacht"."""
    found = {term for sentence in premise for term in sentence.terms}
    names = set(terms(" ".join(NAME.findall(f" {claim}"))))
    predicate = {term for term, weight in question.weights.items() if weight and term not in names}
    return question.share(found) >= 0.5 and (
        not predicate or 2 * question.share(predicate & found) >= question.share(predicate)
    )
