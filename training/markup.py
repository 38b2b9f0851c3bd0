"""Reads the marked-up texts in `texts/`, whose README describes them."""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

MARK = re.compile(r"\[([MFOLDWRATCSGK]\d+) ([^\[\]]+)\]")
FACT = re.compile(r"([A-Z]\d+) ([A-Z_]+) ([A-Z]\d+)( ended)?(?: from=(D\d+))?(?: to=(D\d+))?")


@dataclass(frozen=True)
class Marked:
    text: str
    # Source, type, target, "ended", and the tags of the first and last date.
    facts: list[tuple[str, ...]]


def read_marked(path: Path) -> list[Marked]:
    lines = [(number, line.strip()) for number, line in enumerate(path.read_text().splitlines(), 1) if line.strip()]
    texts, problems = [], []
    for (number, text), (_, listed) in zip(lines[::2], lines[1::2], strict=True):
        tags = {tag for tag, _ in MARK.findall(text)}
        facts = [FACT.fullmatch(fact.strip()) for fact in listed[1:].split(";") if fact.strip()]
        if not listed.startswith("=") or not all(facts) or re.search(r"\[[A-Z]\d+ ", MARK.sub("", text)):
            problems.append(f"{path}:{number}: a mark or the line of facts is malformed")
        elif unknown := {tag for fact in facts for tag in fact.group(1, 3, 5, 6) if tag} - tags:
            problems.append(f"{path}:{number}: {min(unknown)} is not marked in the text")
        else:
            texts.append(Marked(text, [fact.groups() for fact in facts]))
    if problems:
        raise SystemExit("\n".join(problems))
    return texts


if __name__ == "__main__":
    found = read_marked(Path(sys.argv[1]))
    print(len(found), "texts", dict(Counter(fact[1] for text in found for fact in text.facts)))
