import json

import pytest

from kgbuilder import KGBuilderError
from kgbuilder.models.hub import load_tokenizer


def test_a_model_whose_vocabulary_is_not_there_yields_no_empty_tokenizer(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "roberta"}))
    with pytest.raises(KGBuilderError, match="vocabulary is missing"):
        load_tokenizer(str(tmp_path))
