"""What a provider's error means for the run. Their clients share no exception class, so status and words decide."""

import re
from email.utils import parsedate_to_datetime
from time import time

from langchain_core import exceptions

from kgbuilder.errors import ConfigurationError, DocumentError, KGBuilderError

MAX_WAIT_SECONDS = 300
_FATAL = {401: "Check the API key.", 403: "Check what the API key may use.", 404: "Check the model's name and address."}
_BAD_KEY = re.compile(r"(?i)API.key (?:not valid|expired|invalid)")
_QUOTA = re.compile(r"(?i)insufficient_quota|credit balance|billing_hard_limit|usage limits|PerDay")
_TOO_LONG = re.compile(
    r"(?i)context.(?:length|window|size)|prompt is too long|too many tokens|exceeds the maximum number of tokens|"
    r"length limit was reached|request too large"
)


class TooLong(DocumentError):
    """The request, or its reply, does not fit the model. A shorter text may."""


class Refused(DocumentError):
    """The model declined to answer."""


class Rejected(DocumentError):
    """The server takes no request of this form."""


class Passing(DocumentError):
    def __init__(self, message: str, *, wait: float | None, is_unreachable: bool) -> None:
        super().__init__(message)
        self.wait = wait
        self.is_unreachable = is_unreachable


def diagnose(error: Exception, model: str) -> KGBuilderError:
    chain = [link for link in (error, error.__cause__) if link]
    codes = (getattr(link, name, None) for link in chain for name in ("status_code", "code"))
    status = next((code for code in codes if isinstance(code, int) and code >= 400), None)
    words = " ".join(f"{type(link).__name__} {link}" for link in chain)
    cause = " ".join(str(error).split())[:300] or type(error).__name__
    wait = _retry_after(chain, words)
    # Gemini says "exceeded your current quota" of a full minute too, but then tells how long to wait.
    is_spent = status == 402 or _QUOTA.search(words) or ("exceeded your current quota" in words and wait is None)
    if is_spent or (wait or 0) > MAX_WAIT_SECONDS:
        return ConfigurationError(
            f"The quota for {model} is used up. Add credit or wait, then run this again. ({cause})"
        )
    if status in _FATAL or _BAD_KEY.search(words):
        return ConfigurationError(f"{model} was refused. {_FATAL.get(status or 401, _FATAL[401])} ({cause})")
    if isinstance(error, exceptions.ContextOverflowError) or status == 413 or _TOO_LONG.search(words):
        return TooLong(f"The text is too long for {model} ({cause}). Use a model with a larger context.")
    if isinstance(error, exceptions.ModelRefusalError) or "ContentFilter" in words:
        return Refused(cause)
    message = f"{model} failed: {cause} Check its server, then run this again."
    is_unreachable = not status and "Connect" in words
    is_cut_off = not status and re.search("Timeout|ProtocolError|ReadError", words)
    if is_unreachable or is_cut_off or status in {408, 409, 429} or ((status or 0) >= 500 and status != 501):
        return Passing(message, wait=wait, is_unreachable=is_unreachable)
    return Rejected(message)


def _retry_after(chain: list[BaseException], words: str) -> float | None:
    headers = (getattr(getattr(link, "response", None), "headers", None) or {} for link in chain)
    given = next(filter(None, (found.get("retry-after") for found in headers)), None)
    if not given:
        in_body = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", words)
        return float(in_body[1]) if in_body else None
    try:
        return float(given) if given[0].isdigit() else max(parsedate_to_datetime(given).timestamp() - time(), 0)
    except ValueError:
        return None
