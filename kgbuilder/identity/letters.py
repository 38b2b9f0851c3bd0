"""A name's vector is a sketch of its runs of letters, so that the index finds the names that are spelt alike."""

import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kgbuilder.identity.spellings import Spelling
from kgbuilder.store.transaction import NAME_DIMENSIONS


def name_vector(name: Spelling) -> NDArray[np.float32]:
    """Of unit length. It is stored, so it must stay the same in every release."""
    vector = np.array([_word_vector(word) for word in name.words], dtype=np.float32).sum(axis=0)
    vector[0] += 0.01  # The index refuses a vector of zeros.
    unit: NDArray[np.float32] = vector / np.linalg.norm(vector)
    return unit


@lru_cache(maxsize=20_000)
def _word_vector(word: str) -> NDArray[np.int16]:
    padded, counts = f" {word} ", [0] * NAME_DIMENSIONS
    for length in (2, 3):
        for start in range(len(padded) - length + 1):
            code = zlib.crc32(padded[start : start + length].encode())
            counts[code % NAME_DIMENSIONS] += 1 if code >> 20 & 1 else -1
    return np.array(counts, dtype=np.int16)
