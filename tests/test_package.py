"""The built wheel."""

import subprocess
import sys
import zipfile
from pathlib import Path

from tests.helpers import ROOT, facts, spawn, write


def test_ingest_works_from_the_wheel(graph, monkeypatch):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("site")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
    code = "from kgbuilder.resources import PROMPTS; print(PROMPTS / 'route.md')"
    prompt = Path(subprocess.check_output([sys.executable, "-c", code], text=True).strip())
    assert prompt.is_relative_to(Path("site").resolve())
    assert prompt.exists()
    assert spawn("ingest", write("notes/a.md", "Sigrid Aune was born in Lisbon.")).returncode == 0
    assert facts(graph) == [("Sigrid Aune", "BORN_IN", "Lisbon")]
