"""A versioned container for JSON and arrays: a version, the JSON's length, the JSON, then safetensors."""

from collections.abc import Mapping
from struct import Struct
from struct import error as StructError
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from moodwire.errors import MoodwireError

_PREFIX = Struct("<II")


def pack(version: int, header: object, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    document = orjson.dumps(header)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return _PREFIX.pack(version, len(document)) + document + save(contiguous)


def version_of(content: bytes) -> int:
    return int.from_bytes(content[:4], "little")


def unpack(version: int, content: bytes) -> tuple[Any, dict[str, NDArray[Any]]]:
    try:
        found, length = _PREFIX.unpack_from(content)
        if found != version:
            raise MoodwireError(f"found data of format {found}, and this moodwire reads format {version}")
        end = _PREFIX.size + length
        return orjson.loads(content[_PREFIX.size : end]), load(content[end:])
    except (StructError, ValueError, SafetensorError) as error:
        raise MoodwireError(f"found damaged data: {error}") from None
