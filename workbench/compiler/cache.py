"""Compiler output kept on disk, shared by every worker and notebook of one user."""

import contextlib
import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from workbench.compiler.base import Compilation, Compiler
from workbench.compiler.environment import settled
from workbench.compiler.source.text import included_files
from workbench.core.job import Program
from workbench.system.folders import cache_folder, write_atomically

_FORMAT = 2
_CHECKSUM_BYTES = 32
_MOST_ENTRIES = 2000


def cached(
    compiler: Compiler, program: Program, target: str, names: Sequence[str], compile_anew: Callable[..., Compilation]
) -> Compilation:
    """The stored compilation, or else that of `compile_anew(program, target, names)`, stored if it succeeded."""
    target = settled(target, program)
    key = key_for(program, compiler.identity(), target, names)
    if stored := load(key):
        fields = json.loads(stored)
        return Compilation(**fields | {"cubin": b64decode(fields["cubin"])})
    if (compilation := compile_anew(program, target, names)).succeeded:
        store(key, json.dumps(asdict(compilation) | {"cubin": b64encode(compilation.cubin).decode()}).encode())
    return compilation


def key_for(program: Program, *settings: object) -> str:
    """A digest of the source, the headers it includes, its defines and the given settings."""
    headers = sorted((str(path), text) for path, text in included_files(program.text, program.include_folders).items())
    identity = [
        _FORMAT,
        program.text,
        sorted(program.defines.items()),
        headers,
        program.options,
        program.symbols,
        program.has_host_code,
        settings,
    ]
    return hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()


def load(key: str) -> bytes | None:
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    checksum, contents = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return contents if checksum == hashlib.sha256(contents).digest() else None


def store(key: str, contents: bytes) -> None:
    # A cache that cannot be written only costs the next compile.
    with contextlib.suppress(OSError):
        path = _path(key)
        write_atomically(path, hashlib.sha256(contents).digest() + contents)
        entries = list(path.parent.iterdir())
        if len(entries) > _MOST_ENTRIES:
            for oldest in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: _MOST_ENTRIES // 4]:
                oldest.unlink()


def _path(key: str) -> Path:
    return cache_folder() / "compiled" / key
