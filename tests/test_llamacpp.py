"""A real, very small chat model through llama.cpp. Its result must be valid and grounded, not good."""

import pytest

from kgbuilder import KGBuilderError, Record
from tests.helpers import extract, write

pytest.importorskip("llama_cpp", reason="needs the llamacpp extra, which `.ci/run` builds")
TEXT = "Ingrid Halden works for Norvane Shipping in Bergen."


def test_a_real_model_gives_a_grounded_record(tmp_path):
    from tests.gguf_model import convert

    model = convert("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "small.gguf")
    schema = write("schema.yaml", "entities: [Person, Organization, Location]\nrelations: [WORKS_FOR]\nopen: true")
    found = extract(TEXT, model=f"llamacpp:{model}", schema_file=schema, max_retries=0)
    assert Record.model_validate_json(found.model_dump_json()) == found
    assert found.entities
    assert all(entity.name in TEXT and entity.mentions for entity in found.entities)
    ids = {entity.id for entity in found.entities}
    assert all({fact.source, fact.target} <= ids and fact.evidence for fact in found.relations)


def test_a_file_that_is_no_model_is_named():
    with pytest.raises(KGBuilderError, match=r"Cannot use llamacpp:bad\.gguf"):
        extract(TEXT, model=f"llamacpp:{write('bad.gguf', 'No.')}")
