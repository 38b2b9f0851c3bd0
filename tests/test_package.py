"""The built wheel, and the docs."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

from typer.main import get_command

from kgbuilder.cli import app
from kgbuilder.settings import VARIABLES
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


def test_every_command_option_and_setting_is_documented():
    manual = (ROOT / "docs/configuration.md").read_text()
    commands = {
        f"{name} {inner}".strip(): leaf
        for name, command in get_command(app).commands.items()
        for inner, leaf in getattr(command, "commands", {"": command}).items()
    }
    options = {option for c in commands.values() for p in c.params for option in p.opts if option.startswith("--")}
    wanted = [*commands, *options, *VARIABLES, *VARIABLES.values()]
    assert [name for name in wanted if not re.search(rf"`{name}\b", manual)] == []
