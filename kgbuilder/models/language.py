"""Telling other languages from English."""

import re
from functools import cache
from typing import Any

# None of these is a common word in a neighbouring language, as "is", "was", "of" and "for" are.
_ENGLISH = frozenset("the and were with that from his she they this which are not has been it".split())
MIN_BYTES = 25


def foreign_language(text: str) -> str | None:
    """The code of the text's language, if that is clearly not English."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    # Names sway the identifier, so English function words overrule it; they also spare most texts its start-up.
    if len("".join(words).encode()) < MIN_BYTES or sum(word in _ENGLISH for word in words) >= len(words) / 25:
        return None
    language, probability = _identifier().classify(" ".join(words))
    return str(language) if language != "en" and probability > 0.99 else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
