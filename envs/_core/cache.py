"""Compiled kernels on disk: one file for each, named after all that it depends on, behind a checksum.

numba's own cache trusts its files, and numbers them through an index that two processes can write at
once. Here there is no index, and a file that is damaged or cannot be written only costs a compilation.
"""

import hashlib
import pickle
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import compiler, serialize
from numba.core.caching import NullCache

_VERSIONS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """Stands in for the cache of one numba dispatcher. `folder` is named after the kernel's sources."""

    def __init__(self, folder: Path, function: Any) -> None:
        self._folder = folder
        self._name = function.__name__
        self._place = (function.__module__, function.__qualname__, function.__code__.co_firstlineno)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        file = self._file(sig, target_context.codegen())
        try:
            stored = file.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != _checksum(file, content):
            return None
        stored_signature, reduced = pickle.loads(content)
        if stored_signature != sig:
            return None
        return compiler.CompileResult._rebuild(target_context, *reduced)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        file = self._file(sig, cres.codegen)
        content = serialize.dumps((sig, cres._reduce()))
        draft = file.with_name(f"{uuid.uuid4().hex}.tmp")
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(_checksum(file, content) + content)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = repr((self._place, signature, codegen.magic_tuple(), _VERSIONS))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:20]}"


def _checksum(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + content).digest()
