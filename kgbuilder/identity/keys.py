"""Hashed look-up keys. Two variants are candidates if one seeks a key that the other holds; that is always mutual."""

from collections.abc import Iterator

from kgbuilder.identity.variants import Variant
from kgbuilder.names import name_key
from kgbuilder.records import digest
from kgbuilder.schema import VALUE_TYPES
from kgbuilder.terms import plain_words


def held_keys(variant: Variant) -> list[str]:
    called = {key for name in (variant.name, *variant.aliases) if (key := called_key(plain_words(name)))}
    return sorted(called | {digest(held, text) for held, _, text in _keys(variant)})


def called_key(words: list[str]) -> str | None:
    """By this one a question finds the entities that it names. No variant seeks it."""
    bare = words[1:] if words[:1] == ["the"] else words
    return digest("called", bare) if bare else None


def sought_keys(variant: Variant) -> list[str]:
    return sorted({digest(role, text) for _, sought, text in _keys(variant) for role in sought})


def _keys(variant: Variant) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """The role in which it holds a text, and the roles in which it seeks that."""
    if variant.pin:
        yield "pin", ("pin",), variant.pin
    if variant.spellings:
        main = variant.spellings[0]
        yield "name", ("name", "short"), main.form
        shorter = main.short_forms | {other.form for other in variant.spellings[1:]}
        yield from (("short", ("name",), form) for form in shorter - {main.form})
        if len(main.bag) > 1:
            yield "bag", ("bag",), " ".join(main.bag)
    # A list of known entities may hold any spelling, even a bare "John", which other documents never seek.
    if variant.known:
        yield from (("known", ("spelt",), key) for key in variant.name_keys)
        yield from (("name", ("name", "short"), name.form) for name in variant.spellings)
    elif variant.type not in VALUE_TYPES:
        local = variant.name_keys - {name_key(name.text) for name in variant.spellings}
        yield from (("spelt", ("known",), key) for key in local)
