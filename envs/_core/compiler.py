"""numba's compiler, less the work that it spends on code which never runs.

numba gives every function two wrappers, optimises it and turns it into machine code, even if only other
compiled functions call it, and they get their own copy. Most kernels are of that sort. So a kernel has a twin
that other kernels call, which stops at LLVM's bitcode. Only what Python calls goes through the rest.
"""

import gc
import itertools
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm
from numba.core import bytecode, codegen, compiler, event, registry, types
from numba.core.typing import templates

from tatemae.envs._core.cache import KernelCache

OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_RECURSION = ".numba.unresolved$"  # starts the name of a call that numba completes from machine code
# numba gives these no types.
_JitLibrary: Any = codegen.JITCodeLibrary
_Pipeline: Any = compiler.Compiler
_make_template: Any = templates.make_concrete_template
_Dispatcher: Any = registry.CPUDispatcher


def _number_functions_apart() -> None:
    """Make the names in this process's machine code unlike those in any other's.

    A name holds the function's number and its record types' numbers, which numba counts from one in each
    process. The linker takes two functions of one name for the same, so code that was cached by one
    process could call a function that another had compiled for a record of a different shape.
    """
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(62))


_number_functions_apart()
if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_number_functions_apart)


class _Library(_JitLibrary):  # type: ignore[misc]
    counts_references = True

    def _optimize_functions(self, module: Any) -> None:
        """Only enough to make the module small. It is optimised in full once it has been linked."""
        module.data_layout = self._codegen._data_layout
        manager = llvm.create_new_module_pass_manager()
        manager.add_sroa_pass()
        manager.add_simplify_cfg_pass()
        manager.add_instruction_combine_pass()
        manager.add_refprune_pass()
        manager.run(module, self._codegen._pass_builder())

    def _is_recursive(self) -> bool:
        return any(each.name.startswith(_RECURSION) for each in self._final_module.global_variables)

    def _optimize_final_module(self) -> None:
        """What was linked in is made private, so that LLVM may change how it is called, or fold it in."""
        for function in () if self._is_recursive() else self.get_defined_functions():
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"
        if self.counts_references:
            super()._optimize_final_module()
        else:  # numba's first round is there only to remove needless counting
            manager, builder = self._codegen._module_pass_manager()
            manager.run(self._final_module, builder)


class _InnerLibrary(_Library):
    """Code that is only ever linked into its callers."""

    def _optimize_final_module(self) -> None:
        """The caller's own optimisation covers it."""

    def _finalize_final_module(self) -> None:
        if self._is_recursive():
            super()._finalize_final_module()
        else:
            self._finalize_dynamic_globals()
            self._finalized = True


class _Arguments(tuple[Any, ...]):
    def __str__(self) -> str:
        """numba spells them out for each pass's log, which is slow for records."""
        return "(...)"


class _Compiler(_Pipeline):  # type: ignore[misc]
    library_class = _Library

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.args = _Arguments(self.state.args)
        self.state.library.counts_references = self.state.flags.nrt
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _InnerCompiler(_Compiler):
    library_class = _InnerLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = self.state.flags.no_cpython_wrapper = True
        result = super().compile_extra(function)._replace(entry_point=_Entry())
        result.library._ensure_finalized()
        result.target_context.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class _Entry:
    """Stands in for an entry point from Python, by which numba also looks a compiled function up."""


class _InnerCache(KernelCache):
    """It stores bitcode, where numba's own format holds machine code."""

    def _reduce(self, result: Any) -> Any:
        result.fndesc.typemap = result.fndesc.calltypes = None  # they hold objects of this process
        library = result.library
        return library.name, library._final_module.as_bitcode(), result.fndesc, result.signature

    def _rebuild(self, context: Any, *reduced: Any) -> Any:
        name, bitcode, description, signature = reduced
        library = _InnerLibrary(context.codegen(), name)
        library._final_module = llvm.parse_bitcode(bitcode)
        library._finalize_final_module()
        return compiler.compile_result(
            typing_context=context.typing_context,
            target_context=context,
            entry_point=_Entry(),
            library=library,
            fndesc=description,
            signature=signature,
            objectmode=False,
            lifted=(),
        )


class _InnerKernel(_Dispatcher):  # type: ignore[misc]
    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """As numba's, which would compile the kernel again for each constant and each width of integer."""
        signature, given = self._compiler.fold_argument_types(arguments, keywords)
        self.compile(widened := tuple(map(_widened, given)))
        name = self.py_func.__name__
        template = _make_template(name, name, [self.overloads[widened].signature])
        return template, signature, given, {}


def _widened(kind: Any) -> Any:
    """numba widens a small integer to 64 bits anyway, as soon as it is used."""
    kind = types.unliteral(kind) if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral) else kind
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else kind


class Kernel(_Dispatcher):  # type: ignore[misc]
    """A function that is compiled on first use, for each set of argument types."""

    def __init__(self, function: Callable[..., Any], local_types: Any = None, options: Any = None) -> None:
        """The arguments are those with which numba unpickles a dispatcher."""
        super().__init__(function, local_types, OPTIONS | (options or {}), _Compiler)

    def compile(self, signature: Any) -> Any:
        """Without garbage collection, which the compiler's many small objects would keep setting off."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if collecting:
                gc.enable()

    @cached_property
    def _inner(self) -> _InnerKernel:
        inner = _InnerKernel(self.py_func, targetoptions=self.targetoptions, pipeline_class=_InnerCompiler)
        if isinstance(self._cache, KernelCache):
            inner._cache = _InnerCache(self._cache.folder, self.py_func, self._cache.line)
        return inner

    @property
    def _numba_type_(self) -> Any:
        """What the kernel is to other kernels."""
        return types.Dispatcher(self._inner)


@contextmanager
def compile_clock() -> Iterator[Callable[[], float]]:
    """Gives a function that says for how many seconds kernels have been compiled or loaded in this block."""
    timer = event.TimingListener()
    with event.install_listener("numba:compiler_lock", timer):
        yield lambda: float(timer.duration) if timer.done else 0.0
