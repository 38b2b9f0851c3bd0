"""Prints the records that the shipped model was trained on: python -m training.prepare DATA > records.jsonl"""

import json
import random
import sys
from itertools import chain
from pathlib import Path

from training.names import Names
from training.public import PublicSets
from training.written import written_records

if __name__ == "__main__":
    rng = random.Random(0)
    names = Names(rng)
    for record in chain(PublicSets(Path(sys.argv[1]), rng, names).records(), written_records(rng, names)):
        print(json.dumps(record))
