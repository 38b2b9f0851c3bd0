"""The span of a text that answers a question."""

from functools import cache
from typing import Any, NamedTuple

from kgbuilder.models.hub import best_device, load_pretrained, load_tokenizer
from kgbuilder.records import Span

SPAN_MODEL = "deepset/tinyroberta-squad2"
WINDOW, OVERLAP = 512, 128
MAX_QUESTION_CHARACTERS = 300
MAX_TOKENS, CHOICES = 30, 10


class Guess(NamedTuple):
    # The log-odds of this span against "the text has no answer".
    margin: float
    span: Span


def answer_spans(question: str, text: str) -> list[Guess]:
    """The best first."""
    import torch

    model, tokenizer = _model()
    # Cut by bytes, since the tokenizer makes at most one token of each, and must have room for the text.
    asked = question.encode()[-MAX_QUESTION_CHARACTERS:].decode(errors="ignore")
    windows = {"max_length": WINDOW, "stride": OVERLAP, "truncation": "only_second", "return_overflowing_tokens": True}
    encoded = tokenizer(asked, text, return_offsets_mapping=True, **windows)
    guesses = []
    for number, (tokens, offsets) in enumerate(zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)):
        with torch.inference_mode():
            output = model(torch.tensor([tokens], device=model.device))
        starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
        inside = [n for n, part in enumerate(encoded.sequence_ids(number)) if part == 1]
        firsts, lasts = (sorted(inside, key=logits.__getitem__)[-CHOICES:] for logits in (starts, ends))
        guesses += [
            Guess(starts[first] + ends[last] - starts[0] - ends[0], (offsets[first][0], offsets[last][1]))
            for first in firsts
            for last in lasts
            if 0 <= last - first < MAX_TOKENS
        ]
    return sorted(guesses, reverse=True)


@cache
def _model() -> tuple[Any, Any]:
    def load(local: bool) -> Any:
        from transformers import AutoModelForQuestionAnswering

        return AutoModelForQuestionAnswering.from_pretrained(SPAN_MODEL, local_files_only=local)

    return load_pretrained(SPAN_MODEL, load).to(best_device()).eval(), load_tokenizer(SPAN_MODEL)
