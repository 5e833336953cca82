"""Compiled kernels on disk: one file for each, named after all that it depends on, behind a checksum.

numba's own cache trusts its files, and numbers them through an index that two processes can write at
once. Here there is no index, and a file that is damaged or cannot be written only costs a compilation.
Folders that nothing has used for a month are removed when something is next compiled.
"""

import hashlib
import os
import pickle
import re
import sys
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import compiler, serialize
from numba.core.caching import NullCache

_VERSIONS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = hashlib.sha256().digest_size
KEPT_SECONDS = 30 * 24 * 3600
_OUR_FOLDER, _OUR_FILE = re.compile(r"[0-9a-f]{20}"), re.compile(r".+-[0-9a-f]{20}|[0-9a-f]{32}\.tmp")


class KernelCache(NullCache):
    """Stands in for the cache of one numba dispatcher.

    `folder` is named after the kernel's sources, and `line` tells apart two kernels of one name.
    """

    def __init__(self, folder: Path, function: Any, line: int) -> None:
        self.folder = folder
        self._name = function.__name__
        self._place = (function.__module__, function.__qualname__, line)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        _mark_used(self.folder)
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
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(_checksum(file, content) + content)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
            _prune(self.folder.parent)

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = repr((self._place, signature, codegen.magic_tuple(), _VERSIONS))
        return self.folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:20]}"


@cache
def _mark_used(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder)


@cache
def _prune(root: Path) -> None:
    """`root` may be shared with other programs, so only files with our kind of name are removed."""
    for folder in root.iterdir():
        with suppress(OSError):
            if _OUR_FOLDER.fullmatch(folder.name) and time.time() - folder.lstat().st_mtime > KEPT_SECONDS:
                for file in folder.iterdir():
                    if _OUR_FILE.fullmatch(file.name):
                        file.unlink()
                folder.rmdir()


def _checksum(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + content).digest()
