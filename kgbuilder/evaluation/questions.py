"""How well questions are answered, and how two runs of them compare."""

import logging
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from kgbuilder.answering.desk import Desk
from kgbuilder.answering.local.verdicts import verdict
from kgbuilder.answering.results import Answer
from kgbuilder.errors import DocumentError, KGBuilderError
from kgbuilder.names import tidy
from kgbuilder.reading.questions import Asked
from kgbuilder.reading.segments import sentences

MEASURES = ("recall", "recall_at_5", "chunks", "answered", "exact_match", "f1", "citation_validity", "hallucination")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
log = logging.getLogger(__name__)


class Support(BaseModel):
    """Whether the sources bear the answer out."""

    supported: bool


def question_scores(
    questions: list[Asked], ask: Callable[[str], Answer], desk: Desk, *, chat_judge: bool
) -> dict[str, Any]:
    """Each figure is the mean over the questions that it applies to."""
    rows, failures, stopped = [], [], None
    for number, asked in enumerate(questions, 1):
        log.debug("Question %d of %d", number, len(questions))
        try:
            answer = ask(asked.question)
            rows.append(_row(asked, answer))
            if answer.text:
                rows[-1]["hallucination"] = float(_is_invented(asked.question, answer, desk, chat_judge))
        except DocumentError as error:
            failures.append({"document": asked.question, "message": str(error)})
        except KGBuilderError as stop:  # The budget or the quota, say. The answers so far are paid for.
            if not rows:
                raise
            stopped = str(stop)
            break
    means = {measure: _mean(row[measure] for row in rows) for measure in MEASURES}
    return {"questions": len(rows), **means, "results": rows, "failures": failures, "stopped": stopped}


def pairwise(ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> dict[str, Any]:
    """Over the questions that both runs have: how often this run's figure is higher, the same and lower."""
    others = {row["question"]: row for row in theirs}
    shared = [(row, others[row["question"]]) for row in ours if row["question"] in others]

    def compared(measure: str) -> dict[str, Any]:
        gaps = [a[measure] - b[measure] for a, b in shared if None not in (a.get(measure), b.get(measure))]
        signs = Counter((gap > 0) - (gap < 0) for gap in gaps)
        return {"higher": signs[1], "same": signs[0], "lower": signs[-1], "difference": _mean(gaps)}

    return {"questions": len(shared), **{measure: compared(measure) for measure in MEASURES}}


def _row(asked: Asked, answer: Answer) -> dict[str, Any]:
    documents, wanted = list(dict.fromkeys(chunk.document for chunk in answer.chunks)), set(asked.supporting)
    said, truths = _tokens(answer.answer), list(map(_tokens, asked.answers()))
    offered = len(answer.citations) + answer.removed_citations
    return {
        "question": asked.question,
        **answer.model_dump(include={"answer", "text", "gaps"}),
        "documents": documents,
        "recall": len(wanted & {*documents}) / len(wanted) if wanted else None,
        "recall_at_5": len(wanted & {*documents[:5]}) / len(wanted) if wanted else None,
        "chunks": len(answer.chunks),
        "answered": float(answer.is_answered()),
        "exact_match": float(said in truths) if truths else None,
        "f1": max((_f1(said, truth) for truth in truths), default=None),
        "citation_validity": len(answer.citations) / offered if offered else None,
        "hallucination": None,
    }


def _is_invented(question: str, answer: Answer, desk: Desk, chat_judge: bool) -> bool:
    """Against what was really retrieved, and not against the labels."""
    text = answer.text
    for citation in answer.citations:
        text = text.replace(citation.mark(), "\n\n")
    if chat_judge:
        data = {"question": question, "answer": tidy(text)}
        return not desk.write("classify", "judge", data, Support, answer.chunks)[0].supported
    context = [tidy(chunk.text) for chunk in answer.chunks]
    claims = (tidy(text[start:end]) for start, end in sentences(text))
    return any(all(c not in t for t in context) and verdict(c, answer.chunks)[0] != "yes" for c in claims)


def _tokens(answer: str) -> list[str]:
    """As SQuAD and HotpotQA normalise answers."""
    return re.sub(r"\b(?:a|an|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _f1(said: list[str], truth: list[str]) -> float:
    return 2 * (Counter(said) & Counter(truth)).total() / max(len(said) + len(truth), 1)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 3) if known else None
