import pytest

from kgbuilder.extraction.resolve import resolve
from kgbuilder.records import Entity


def groups(kind, spellings):
    text, found = "", []
    for spelling in spellings:
        found.append(Entity(id="", name=spelling, type=kind, mentions=[(len(text), len(text) + len(spelling))]))
        text += f"{spelling} and "
    return [{text[start:end] for start, end in entity.mentions} for entity in resolve(found, text)]


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("Person", ["Halden", "Dr. Ingrid Halden", "Ingrid", "I. Halden", "INGRID HALDEN"]),
        ("Organization", ["Norvane Shipping Ltd.", "Norvane Shipping", "Norvane"]),
        ("Organization", ["International Business Machines", "IBM", "I.B.M."]),
    ],
)
def test_spellings_of_one_thing_are_joined(kind, spellings):
    assert groups(kind, spellings) == [set(spellings)]


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("Person", ["Mr. Bennet", "Mrs. Bennet", "Miss Bennet"]),
        ("Person", ["Tomas Vinter", "Liv Vinter", "Vinter"]),
        ("Person", ["Tomas Vinter", "Mrs. Vinter"]),
        ("Location", ["North Korea", "South Korea", "Korea"]),
        ("Component", ["C++", "C#", "C"]),
        ("Component", ["Python 3.1", "Python 31"]),
    ],
)
def test_different_things_stay_apart(kind, spellings):
    assert groups(kind, spellings) == [{spelling} for spelling in spellings]


def test_a_mention_that_the_model_passed_over_is_found():
    (entity,) = resolve([Entity(id="", name="Oslo", type="Location", mentions=[(0, 4)])], "Oslo, Oslofjord, Oslo")
    assert entity.mentions == [(0, 4), (17, 21)]
