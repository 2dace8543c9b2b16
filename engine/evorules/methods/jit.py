"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# No kernel is passed around as a C function, and that wrapper takes time to compile.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compiles with numba, once for each installation.

    Kernels release the GIL and run under ordinary threads, because numba's own threading layers clash with
    fork and with threads. The cache notices changes to a kernel's own file only: after editing a kernel that
    another file calls, delete the `__pycache__` folders.
    """
    return cast(F, numba.njit(**_OPTIONS)(function))


def summing_kernel(function: F) -> F:
    """A kernel whose sums of floats may be taken in any order, so that they run several at a time.

    A loop in it must not both write to an array and add up a sum. The compiler would choose between two orders by
    where the arrays lie in memory, and the last digits would differ from run to run.
    """
    return cast(F, numba.njit(**_OPTIONS, fastmath={"reassoc"})(function))
