"""Compiling with numba, with a cache that never goes stale.

numba's own cache notices a change only in the file that defines a function, and ignores
NUMBA_BOUNDSCHECK. So each module's cache folder is named after a hash of that flag, of its source, and
of the source of every module that it imports from this package or from its own. Docstrings, blank lines
and lines of comment are left out of the hash, so changing them compiles nothing.
"""

import ast
import hashlib
import importlib.util
import sys
import threading
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.extending import is_jitted

from tatemae.envs.compile.cache import KernelCache
from tatemae.envs.compile.symbols import keep_symbols_apart

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config
BOUNDS_CHECKED = bool(_config.BOUNDSCHECK)
_SPECIALISING = threading.RLock()
keep_symbols_apart()


def kernel(function: Function) -> Function:
    """Compile a function with numba on first use, and cache it on disk. It releases the GIL.

    Args:
        function: A function at the top level of a module, in the part of Python that numba compiles.
    """
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that cannot allocate arrays, and in return counts no references: for hot outer loops."""
    return _compile(function, _nrt=False)


def inlined_kernel(function: Function) -> Function:
    """A kernel that is copied into its callers: for a small helper of a hot loop, which LLVM would call."""
    return _compile(function, forceinline=True)


def specialise(template: str, **modules: ModuleType) -> Any:
    """A copy of the module `template` in which each keyword is a global that names the module given.

    This is how one loop serves every game. A closure, or a kernel passed as an argument, would miss
    the cache in every process.
    """
    name = "_".join([template, *(module.__name__.replace(".", "_") for module in modules.values())])
    with _SPECIALISING:  # the copy is in `sys.modules` before it is whole
        if name not in sys.modules:
            found = importlib.util.find_spec(template)
            assert found is not None
            spec = importlib.util.spec_from_file_location(name, found.origin)
            assert spec is not None and spec.loader is not None
            copy = sys.modules[name] = importlib.util.module_from_spec(spec)
            vars(copy).update(modules, _SPECIALISED_FOR=tuple(module.__name__ for module in modules.values()))
            spec.loader.exec_module(copy)
    return sys.modules[name]


class Direct:
    """A module's kernels, for callers whose arguments always have the same types.

    numba works out those types at every call, which takes longer than one move. Here it does so only once,
    so pass only arrays that this package made, and plain integers.
    """

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._module, name)

        def first_call(*arguments: Any) -> Any:
            compiled = found.compile(tuple(map(numba.typeof, arguments))) if is_jitted(found) else found
            setattr(self, name, compiled)
            return compiled(*arguments)

        return first_call


@contextmanager
def compile_clock() -> Iterator[Callable[[], float]]:
    """Gives a function that says for how many seconds kernels have been compiled or loaded in this block."""
    timer = event.TimingListener()
    with event.install_listener("numba:compiler_lock", timer):
        yield lambda: float(timer.duration) if timer.done else 0.0


def _compile(function: Function, **options: Any) -> Function:
    if _config.DISABLE_JIT:
        from tatemae.envs.compile.interpreted import interpret

        return cast(Function, interpret(function))
    options["no_cfunc_wrapper"] = True  # no kernel is called from C, so that wrapper need not be compiled
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # What a closure holds is in no source file, and nor is a function that was typed at a prompt.
    if not function.__closure__ and getattr(sys.modules.get(function.__module__), "__file__", None):
        line = bisect(_read_module(function.__module__).lines, function.__code__.co_firstlineno)
        compiled._cache = KernelCache(_cache_folder(function.__module__), function, line)
    return cast(Function, compiled)


@cache
def _cache_folder(module: str) -> Path:
    """Where this module's compiled code is kept. Copies of the same sources share it."""
    sources: dict[str, bytes] = {}
    pending = [module, *getattr(sys.modules[module], "_SPECIALISED_FOR", ())]
    while pending:
        name = pending.pop()
        if name not in sources and getattr(sys.modules.get(name), "__file__", None):
            sources[name], imported, _ = _read_module(name)
            pending += imported
    digest = hashlib.sha256(repr((BOUNDS_CHECKED, sorted(sources.items()))).encode()).hexdigest()
    return Path(_config.CACHE_DIR or platformdirs.user_cache_dir("tatemae")) / digest[:20]


class _Source(NamedTuple):
    digest: bytes
    imported: list[str]  # the modules that its kernels may reach
    lines: list[int]  # the numbers of the lines that hold code


@cache
def _read_module(name: str) -> _Source:
    module = sys.modules[name]
    source, imported = Path(str(module.__file__)).read_bytes(), []
    if not str(module.__file__).endswith(".py"):
        return _Source(hashlib.sha256(source).digest(), [], [])
    tree, lines = ast.parse(source), [b"", *source.splitlines()]
    for node in tree.body:
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            imported += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    prose = set(_prose_lines(tree, lines))
    kept = [number for number in range(1, len(lines)) if number not in prose]
    digest = hashlib.sha256(b"\n".join(lines[number] for number in kept)).digest()
    return _Source(digest, [each for each in imported if _is_kin(each, module)], kept)


def _prose_lines(scope: Any, lines: list[bytes]) -> Iterator[int]:
    """The numbers of the lines that hold only a docstring, or nothing but a comment between statements."""
    after = getattr(scope, "lineno", 0)
    for place, node in enumerate(scope.body):
        if place or isinstance(scope, ast.Module):
            gap = range(after + 1, node.lineno)
            yield from (number for number in gap if lines[number].lstrip()[:1] in (b"", b"#"))
        after = node.end_lineno
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield from _prose_lines(node, lines)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            beside = lines[node.lineno][: node.col_offset] + lines[after][node.end_col_offset :]
            yield from () if beside.strip() else range(node.lineno, after + 1)


def _is_kin(name: str, importer: ModuleType) -> bool:
    """Whether a module is ours, is in the importer's own package, or lies in the same folder."""
    if name.partition(".")[0] in ("tatemae", importer.__name__.partition(".")[0]):
        return True
    file = getattr(sys.modules.get(name), "__file__", None)
    return bool(file) and Path(str(file)).parent == Path(str(importer.__file__)).parent
