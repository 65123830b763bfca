"""Digests of content, and random streams named by what they are for."""

import hashlib
import json
from typing import Any

import numpy as np


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    raise TypeError(f"a {type(value).__name__} is neither JSON data nor an array")


_encode = json.JSONEncoder(sort_keys=True, default=_plain).encode


def digest(content: Any) -> str:
    """128 bits, in hexadecimal, of JSON data and arrays. The same in every process."""
    return hashlib.sha256(_encode(content).encode()).hexdigest()[:32]


def stream(*purpose: Any) -> np.random.Generator:
    """A generator that depends on `purpose` alone, and is unrelated to that of any other."""
    return np.random.Generator(np.random.PCG64(int(digest(purpose), 16)))
