"""Errors whose message names the cause and the remedy."""

from pydantic import ValidationError


class KGBuilderError(Exception):
    """The root of every error that kgbuilder raises on purpose."""


class ConfigurationError(KGBuilderError):
    """Wrong usage or settings: nothing more can be done until the user changes them."""


class DocumentError(KGBuilderError):
    """One document cannot be processed; the others can."""


class OutOfTokens(KGBuilderError):
    """The run has reached its budget. What is done is kept, and another run goes on from there."""


def explain(error: ValidationError) -> str:
    """The first few problems on one line, without the input, which may be long or secret."""
    problems = []
    for problem in error.errors()[:3]:
        place = ".".join(map(str, problem["loc"]))
        message = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems).replace("Value error, ", "")
