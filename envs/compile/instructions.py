"""Functions that a kernel replaces with a few LLVM instructions.

An overload of numba's would do the same, but is compiled as a function of its own for each set of argument
types, and each constant among them.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from numba import types
from numba.extending import lower_builtin, register_jitable, type_callable

from tatemae.envs.compile.kernel import BOUNDS_CHECKED


def has_feature(context: Any, name: str) -> bool:
    """Whether the processor that is being compiled for has a feature. The cache's key includes them all."""
    return f"+{name}" in context.codegen().magic_tuple()[2]


def instructions_for(plain: Callable[..., Any], *, indexes: bool = False) -> Callable[[Any], None]:
    """Decorate what stands in for `plain` in compiled code. Python still calls `plain` itself.

    What is decorated takes the arguments' types. It returns a signature and a code generator, as an
    intrinsic does, or None if they do not fit. If `plain` `indexes` an array, it is compiled as it stands
    when bounds are checked.
    """

    def register(build: Any) -> None:
        if indexes and BOUNDS_CHECKED:
            register_jitable(plain)
            return

        @wraps(plain)
        def typer(*arguments: Any) -> Any:
            return (found := build(*arguments)) and found[0]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = build(*signature.args)[1](context, builder, signature, values)
            return context.get_dummy_value() if result is None else result

        type_callable(plain)(lambda context: typer)
        lower_builtin(plain, types.VarArg(types.Any))(generate)

    return register
