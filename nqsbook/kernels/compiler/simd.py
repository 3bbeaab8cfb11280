"""A numba type for eight complex numbers, so that kernels vectorise by construction.

The loops over hidden units are too short for LLVM to vectorise well by itself. A `Pack` is an
LLVM vector of eight real parts followed by eight imaginary parts, with +, −, * and /. LLVM
lowers it to whatever the processor has: AVX-512, AVX2 or NEON. In memory, an array of packs is
a C-contiguous float32 or float64 array whose last axis has length 16.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # Callers leave out the first argument, unlike its hints.

LANES = 8
_REAL, _IMAG = list(range(LANES)), list(range(LANES, 2 * LANES))
_FUSE = ("contract",)


def empty(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """An array of packs that starts on a cache line; a load across two costs double."""
    size = math.prod(shape) * 2 * LANES
    raw: np.ndarray = np.empty(size + 2 * LANES, dtype)
    start = -raw.ctypes.data % 64 // raw.itemsize
    return raw[start : start + size].reshape(*shape, 2 * LANES)


def to_packs(values: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """Pack the last axis of a complex array, whose length is a multiple of `LANES`."""
    lanes = values.reshape(*values.shape[:-1], -1, LANES)
    packs = empty(lanes.shape[:-1], dtype)
    packs[..., :LANES], packs[..., LANES:] = lanes.real, lanes.imag
    return packs


def from_packs(packs: np.ndarray) -> np.ndarray:
    """The complex array that `to_packs` would turn into `packs`."""
    values = np.empty((*packs.shape[:-1], LANES), complex)
    values.real, values.imag = packs[..., :LANES], packs[..., LANES:]
    return values.reshape(*packs.shape[:-2], -1)


class Pack(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Pack({dtype})")


@register_model(Pack)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Pack) -> None:
        scalar = manager.lookup(pack.dtype).get_value_type()
        super().__init__(manager, pack, ir.VectorType(scalar, 2 * LANES))


def _pick(builder: Any, a: Any, lanes: Iterable[int], b: Any = None) -> Any:
    """Choose lanes from a, or from a followed by b."""
    chosen = list(lanes)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(chosen)), chosen)
    return builder.shuffle_vector(a, a if b is None else b, mask)


def _parts(a: Any) -> tuple[list[int], list[int]]:
    """The lanes of the real and of the imaginary parts. A reduction has fewer than `LANES`."""
    count = a.type.count // 2
    return [*range(count)], [*range(count, 2 * count)]


def _conjugate(builder: Any, a: Any) -> Any:
    real, imag = _parts(a)
    return _pick(builder, a, real + [a.type.count + lane for lane in imag], builder.fneg(a))


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    """a b = (Re a) b + (Im a) (i b)."""
    real, imag = _parts(a)
    i_b = _pick(builder, _conjugate(builder, b), imag + real)
    return builder.fadd(
        builder.fmul(_pick(builder, a, real * 2), b, flags=_FUSE),
        builder.fmul(_pick(builder, a, imag * 2), i_b, flags=_FUSE),
        flags=_FUSE,
    )


def _invert(builder: Any, a: Any) -> Any:
    squares = builder.fmul(a, a, flags=_FUSE)
    norm = _add(builder, _pick(builder, squares, _REAL), _pick(builder, squares, _IMAG))
    inverse = builder.fdiv(ir.Constant(norm.type, [1.0] * LANES), norm)
    return builder.fmul(a, _pick(builder, inverse, _REAL * 2))


def _divide(builder: Any, a: Any, b: Any) -> Any:
    return _multiply(builder, a, _conjugate(builder, _invert(builder, b)))


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_FUSE)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=_FUSE)


def _define_operator(symbols: list[Any], emit: Callable[..., Any]) -> None:
    def result_type(a: Any, b: Any) -> Pack | None:
        return a if isinstance(a, Pack) and a == b else None

    for symbol in symbols:
        type_callable(symbol)(lambda typing: result_type)
        lower_builtin(symbol, Pack, Pack)(lambda context, builder, sig, args: emit(builder, *args))


_define_operator([operator.add, operator.iadd], _add)
_define_operator([operator.sub, operator.isub], _subtract)
_define_operator([operator.mul, operator.imul], _multiply)
_define_operator([operator.truediv], _divide)


def _reduction(emit: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(typing: Any, pack: Pack) -> Any:
        result = types.complex128 if pack.dtype == types.float64 else types.complex64

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = args[0]
            for half in (4, 2, 1):
                real, imag = _parts(value)
                low, high = real[:half] + imag[:half], real[half:] + imag[half:]
                value = emit(builder, _pick(builder, value, low), _pick(builder, value, high))
            number = context.make_complex(builder, result)
            number.real = builder.extract_element(value, ir.IntType(32)(0))
            number.imag = builder.extract_element(value, ir.IntType(32)(1))
            return number._getvalue()

        return result(pack), generate

    return reduce


lane_sum = _reduction(_add)
lane_product = _reduction(_multiply)


@intrinsic
def conj(typing: Any, pack: Pack) -> Any:
    return pack(pack), lambda context, builder, signature, args: _conjugate(builder, args[0])


@intrinsic
def inverted(typing: Any, pack: Pack) -> Any:
    """z / |z|², which is the conjugate of 1 / z."""
    return pack(pack), lambda context, builder, signature, args: _invert(builder, args[0])


@intrinsic
def fill(typing: Any, like: Any, number: Any) -> Any:
    """A pack with `number` in each lane, in the precision of the array `like`."""
    pack = Pack(like.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = context.cast(builder, args[1], number, types.complex128)
        parts = context.make_complex(builder, types.complex128, wide)
        value = ir.Constant(context.get_value_type(pack), None)
        for lane, part in enumerate((parts.real, parts.imag)):
            part = context.cast(builder, part, types.float64, like.dtype)
            value = builder.insert_element(value, part, ir.IntType(32)(lane))
        return _pick(builder, value, [0] * LANES + [1] * LANES)

    return pack(like, number), generate


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    index = cgutils.unpack_tuple(builder, args[1])
    offset = cgutils.intp_t(0)
    for length, i, kind in zip(shape[:-1], index, index_type, strict=True):
        i = context.cast(builder, i, kind, types.intp)
        offset = builder.add(builder.mul(offset, length), i)
    vector = context.get_value_type(Pack(array_type.dtype))
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [offset])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The pack `array[index]`, where `index` is a tuple."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (Pack(array.dtype)(array, index), generate) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, index: Any, pack: Pack) -> Any:
    """Set `array[index]` to `pack`, rounded to the array's precision."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        value = args[2]
        if pack.dtype != array.dtype:
            convert = builder.fpext if array.dtype == types.float64 else builder.fptrunc
            value = convert(value, context.get_value_type(Pack(array.dtype)))
        builder.store(value, address, align=4)

    return (types.none(array, index, pack), generate) if array.layout == "C" else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the pack `array[index]` ahead of its use. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, 2 * array.dtype.bitwidth, 64):
            builder.call(hint, [builder.gep(address, [int32(line)]), int32(0), int32(3), int32(1)])

    return types.none(array, index), generate


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits, which is one instruction that numba does not offer."""
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])
