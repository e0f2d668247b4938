"""The bytes of a saved stream: a preamble, a JSON header and an array of doubles."""

import hashlib
import json
import os
import shutil
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

_MAGIC = b"\x89icsel\r\n"
_VERSION = 1
_PREAMBLE = struct.Struct("<8sIIQ32s")  # magic, version, header bytes, doubles, SHA-256 of the rest
_MOST_HEADER_BYTES = 2**24
_DOUBLE = np.dtype("<f8")

StrPath = str | os.PathLike[str]


def write(path: StrPath, header: dict[str, Any], numbers: NDArray[np.float64]) -> None:
    """Write beside the target and then rename, so that it is always a whole file."""
    text = json.dumps(header, allow_nan=False, separators=(",", ":")).encode()
    if len(text) > _MOST_HEADER_BYTES:
        raise ValueError(
            f"the labels take {len(text):,} bytes, and a file allows {_MOST_HEADER_BYTES:,}: "
            "shorten them, or remove the levels that are declared but not used"
        )
    body = text + numbers.astype(_DOUBLE, copy=False).tobytes()
    digest = hashlib.sha256(body).digest()
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot save to {os.fspath(path)!r}: it is not a regular file")
    draft = target.with_name(f".icsel-{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(_PREAMBLE.pack(_MAGIC, _VERSION, len(text), len(numbers), digest))
            file.write(body)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: StrPath) -> tuple[bytes, NDArray[np.float64]]:
    """Return the header's text and the numbers. Neither is held until the checksum is right."""
    with Path(path).open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        if not preamble.startswith(_MAGIC):
            raise ValueError(f"{os.fspath(path)!r} is not a file that SufficientStats.save wrote")
        if len(preamble) < _PREAMBLE.size:
            raise damaged(path, "it is cut short")
        _, version, n_bytes, n_numbers, digest = _PREAMBLE.unpack(preamble)
        if version > _VERSION:
            raise ValueError(
                f"{os.fspath(path)!r} has format version {version}, and this icsel reads up to "
                f"{_VERSION}: upgrade icsel"
            )
        if version < 1 or n_bytes > _MOST_HEADER_BYTES:
            raise damaged(path, "its preamble is impossible")
        size = os.fstat(file.fileno()).st_size
        if size != (due := _PREAMBLE.size + n_bytes + n_numbers * _DOUBLE.itemsize):
            raise damaged(path, f"it has {size:,} bytes, and should have {due:,}")
        if hashlib.file_digest(file, "sha256").digest() != digest:
            raise damaged(path, "its checksum is wrong")
        file.seek(_PREAMBLE.size)
        return file.read(n_bytes), np.frombuffer(file.read(), _DOUBLE)


def damaged(path: StrPath, how: str) -> ValueError:
    return ValueError(f"{os.fspath(path)!r} is damaged: {how}. Restore it, or add its rows again")
