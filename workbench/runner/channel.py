"""Messages between a worker and its owner. Large arrays go through files, not through the pipe."""

import contextlib
import io
import pickle
import struct
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

_LARGEST_INLINE_BYTES = 1 << 20
_LENGTH = struct.Struct("<Q")


class WorkerFailed(Exception):
    """The worker died, or failed in a way that no kernel should cause."""


class RemoteCall(NamedTuple):
    """Asks a worker for `function(host, *arguments)`. It answers with Progress, then Returned or an exception."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    limits: dict[str, int]


class Returned(NamedTuple):
    value: Any


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], folder: Path) -> None:
        self._incoming, self._outgoing, self._folder = incoming, outgoing, folder

    def send(self, message: object) -> None:
        """Send a message. Raises EOFError where the other side has gone."""
        encoded = io.BytesIO()
        _Pickler(encoded, self._folder).dump(message)
        try:
            self._outgoing.write(_LENGTH.pack(encoded.tell()) + encoded.getvalue())
            self._outgoing.flush()
        except (OSError, ValueError) as error:  # each platform has its own word for a broken pipe
            raise EOFError from error

    def receive(self) -> Any:
        """Wait for a message. Raises EOFError once the other side has gone."""
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        return _Unpickler(io.BytesIO(self._read(length))).load()

    def _read(self, length: int) -> bytes:
        if len(raw := self._incoming.read(length)) < length:
            raise EOFError
        return raw


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], folder: Path) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._folder = folder

    def persistent_id(self, value: object) -> tuple[str, bool, np.dtype[Any]] | None:
        """An array's file, whether a workspace keeps that file, and its type: the file cannot name bfloat16."""
        if isinstance(value, np.memmap):
            return str(value.filename), True, value.dtype
        if isinstance(value, np.ndarray) and value.nbytes > _LARGEST_INLINE_BYTES:
            path = self._folder / f"{uuid.uuid4().hex}.npy"
            np.save(path, value)
            return str(path), False, value.dtype
        return None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, reference: tuple[str, bool, np.dtype[Any]]) -> Any:
        path, kept, dtype = reference
        array = np.load(path, mmap_mode="r" if kept else None)
        if not kept:
            with contextlib.suppress(PermissionError):  # a virus scanner has it open, so it goes with its folder
                Path(path).unlink()
        return array.view(dtype)
