import pytest

from kgbuilder.extraction.grounding import check_record
from kgbuilder.extraction.resolve import resolve
from kgbuilder.records import Entity, Record
from kgbuilder.schema import built_in_schema
from tests.helpers import marked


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
        ("Person", ["John Smith Jr.", "John Smith"]),
        ("Organization", ["Norvane Ltd.", "Norvane Inc."]),
        ("Date", ["1/11/2020", "11/1/2020"]),
        ("Amount", ["1,5", "15"]),
        ("Component", ["C++", "C#", "C"]),
        ("Component", ["Python 3.1", "Python 31"]),
    ],
)
def test_different_things_stay_apart(kind, spellings):
    assert groups(kind, spellings) == [{spelling} for spelling in spellings]


@pytest.mark.parametrize(
    ("markup", "count"),
    [
        ("[O Workers' League] ([O LdT])", 1),
        ("[O Corvo Paints], formerly [O Astra Mills], is closed.", 1),
        ("[P Ann Lee] (born 1950), better known as “[P Nightingale]”, sang.", 1),
        ("[P Ann Lee] (née [P Berg])", 1),
        ("[P Ivan Orlov] (Russian: [P Иван Орлов])", 1),
        ("[L Lund, Scania] is old. [L Lund] is small.", 1),
        ("The [O Ruritanian Navy] sailed. The [O Navy] returned.", 1),
        ("[P Captain Hook] ([P Bo Ek]) enters.", 2),
        ("[L Lund] ([L Scania])", 2),
        ("[O Corvo Paints], also called [O Astra Mills],", 1),
        ("[P Ann Lee] called [P Bo Ek].", 2),
        ("[O Corvo Paints] named [O Astra Mills] as its adviser.", 2),
        ("[O Norvane Fund II] followed [O Norvane Fund].", 2),
        ("[O Corvo Paints] ([O Astra Mills])", 2),
        ("[O Corvo Paints], formerly [O Astra Mills]'s supplier", 2),
        ("[O Corvo Paints] bought a firm called [O Astra Mills].", 2),
        ("[P George H. W. Orme] and [P George W. Orme]", 2),
    ],
)
def test_other_names_that_the_text_introduces(markup, count):
    given = check_record(Record.model_validate(marked("a", markup)), built_in_schema())
    assert len(resolve(given.entities, given.text)) == count


def test_a_surname_goes_to_the_member_of_the_family_whom_it_fits():
    found = groups("Person", ["Thomas Orme", "Alice Orme", "Mr. Orme", "Mrs. Orme", "Orme"])
    assert found == [{"Thomas Orme", "Mr. Orme", "Orme"}, {"Alice Orme", "Mrs. Orme"}]


def test_namesakes_of_two_types_stay_apart():
    found = [Entity(id="", name="Jordan", type=kind, mentions=[(0, 6), (15, 21)]) for kind in ("Person", "Location")]
    assert {entity.type for entity in resolve(found, "Jordan flew to Jordan.")} == {"Person", "Location"}


def test_a_mention_that_the_model_passed_over_is_found():
    (entity,) = resolve([Entity(id="", name="Oslo", type="Location", mentions=[(0, 4)])], "Oslo, Oslofjord, Oslo")
    assert entity.mentions == [(0, 4), (17, 21)]


def test_names_that_the_text_relates_stay_apart():
    text = "Corvo Music belongs to Corvo."
    found = [Entity(id="", name=text[a:b], type="Organization", mentions=[(a, b)]) for a, b in ((0, 11), (23, 28))]
    assert len(resolve(found, text)) == 1
    assert len(resolve(found, text, apart=[("Corvo Music", "Corvo")])) == 2
