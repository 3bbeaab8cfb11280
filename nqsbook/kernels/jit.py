"""The numba settings that every kernel shares."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Numba notices a change only in a kernel's own file, not in the files of those it calls.
# Its cache is keyed by name, so the name carries a checksum of them all.
_CHECKSUM = zlib.crc32(b"".join(f.read_bytes() for f in sorted(Path(__file__).parent.glob("*.py"))))
_SHARED: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_CHECKSUM:08x}"
        return numba.njit(**_SHARED, **options)(function)

    return decorate


kernel = _compiler(nogil=True)
# These allocate nothing, so they need not count references, which is faster to compile and run.
lean_kernel = _compiler(nogil=True, _nrt=False)
# These are also called only by other kernels.
_INNER = {"_nrt": False, "no_cpython_wrapper": True}
routine = _compiler(**_INNER)
summing_routine = _compiler(**_INNER, fastmath={"reassoc", "contract"})
inline = _compiler(**_INNER, forceinline=True)
