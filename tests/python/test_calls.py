"""Finding kernels, binding arguments, scalars and outputs."""

import copy
import gc
import inspect
import pickle
import pydoc
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import accy
from support import (
    ARGUMENT_COUNT,
    ARGUMENT_TYPE,
    BAD_BUNDLE,
    IO,
    NO_CODE,
    NOT_FOUND,
    OUT_OF_RANGE,
    SHAPE,
    USAGE,
    refuses,
)

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def floats(*values):
    return np.array(values, "float32")


def test_by_position_and_by_name(affine):
    y, products = floats(1, 1), floats(0, 0)
    assert affine(y, products, floats(1, 2), floats(10), 2, 1, 3.0) is None
    assert (y.tolist(), products.tolist()) == ([14, 7], [3, 6])
    assert affine(a=-1, in_=floats(4, 5), y=y).tolist() == [-4, -5]
    assert y.tolist() == [110, 102]
    assert affine(y, None, **{"in": floats(4, 5)}).tolist() == [8, 10]


def test_returns_what_it_allocated(echo):
    data = floats(1, 2, 3)
    both = echo(data=data, value=7)
    assert isinstance(both, tuple)
    assert (both[0].tolist(), both[1].shape, both[1].item()) == ([1, 2, 3], (), 7)
    assert echo(np.empty_like(data), data=data, value=8).item() == 8


def test_an_empty_optional_array_is_present(affine):
    absent, empty = floats(0), floats(0)
    affine(absent, in_=floats(1), bias=None)
    affine(empty, in_=floats(1), bias=floats())
    assert (absent[0], empty[0]) == (102, 2)


def test_shapes_settle_scalars_and_outputs(kernels):
    rows, table = kernels["test.rows"], np.arange(6, dtype="float32")
    assert rows(table=table.reshape(2, 3)).tolist() == [[3, 0], [12, 3]]
    assert rows(table=table, columns=2).tolist() == [[1, 0], [5, 2], [9, 4]]
    with refuses(ARGUMENT_COUNT, "missing rows"):
        rows(table=table)
    with refuses(SHAPE, "'summary' is misshapen"):
        rows(np.empty((2, 3), "float32"), table.reshape(2, 3))


def test_a_call_like_the_last_is_inferred_like_it_and_no_other_is(kernels):
    rows, table = kernels["test.rows"], np.arange(6, dtype="float32")
    for _ in range(2):
        for shape, columns, length in (((2, 3), None, 2), ((3, 2), None, 3), ((6,), 2, 3), ((6,), 3, 2)):
            for scale in (1, 2):
                expected = (scale * table).reshape(length, -1).sum(1).tolist()
                assert rows(table=(scale * table).reshape(shape), columns=columns)[:, 0].tolist() == expected
        for _ in range(2):
            with refuses(ARGUMENT_COUNT, "missing rows"):
                rows(table=table)


def test_wrong_argument_lists(affine):
    y, x = floats(0), floats(1)
    with refuses(ARGUMENT_COUNT, "'y' is missing"):
        affine(in_=x)
    with refuses(ARGUMENT_COUNT, "missing in"):
        affine(y)
    with refuses(ARGUMENT_COUNT, "'y' is given twice"):
        affine(y, y=y, in_=x)
    with refuses(ARGUMENT_COUNT, "takes 7 arguments, but got 100"):
        affine(*[y] * 100)
    with refuses(USAGE, "no argument 'b'; it has y, products, in, "):
        affine(y, in_=x, b=1)
    with refuses(SHAPE, "'y' is too large"):
        affine(floats(0, 0), in_=x)
    assert y[0] == 0


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_or_refused(echo, dtype):
    limits = np.iinfo(dtype)
    data = np.array([limits.min, limits.max], dtype)
    for value in (limits.min, limits.max, data[1], np.array(3), True):
        copied, scalar = echo(data=data, value=value)
        assert (copied.dtype, copied.tolist(), scalar.item()) == (dtype, data.tolist(), int(value))
    for value in (limits.min - 1, limits.max + 1, 1 << 64, -(1 << 64), 10**5000):
        with refuses(OUT_OF_RANGE, "'value' is .* out of range"):
            echo(data=data, value=value)
    for value in (1.0, np.float32(1), "1"):
        with refuses(ARGUMENT_TYPE, "'value' must be a scalar of [iu]"):
            echo(data=data, value=value)


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_are_rounded_but_never_overflow(echo, dtype):
    data, largest = np.array([0.5, -3], dtype), float(ml_dtypes.finfo(dtype).max)
    for value in (0.1, -0.0, 3, largest, -np.inf, np.nan, np.float32(0.3), dtype(1.5), Fraction(1, 4)):
        copied, scalar = echo(data=data, value=value)
        assert (copied.dtype, copied.tobytes()) == (dtype, data.tobytes())
        assert scalar.tobytes() == np.array(float(value), dtype).tobytes()
    for value in (2 * int(largest), -2 * int(largest), np.longdouble("1e400"), Fraction(-(10**400), 3)):
        with refuses(OUT_OF_RANGE, "'value' is .* out of range"):
            echo(data=data, value=value)
    for value in (1j, np.complex64(1), "1", data[:1], np.ma.masked, np.timedelta64(1, "ns")):
        with refuses(ARGUMENT_TYPE, "'value' must be a scalar of b?f"):
            echo(data=data, value=value)


def test_bool(echo):
    data = np.array([True, False])
    for value in (True, False, np.True_, 0):
        copied, scalar = echo(data=data, value=value)
        assert (copied.dtype, copied.tolist(), scalar.item()) == (bool, [True, False], bool(value))
    for value in (2, -1):
        with refuses(OUT_OF_RANGE, "out of range for bool"):
            echo(data=data, value=value)


def test_parameters_and_targets(kernels):
    table = np.ones((1, 2), "float32")
    assert kernels.kernel("test.rows", scaled=True)(table=table, scale=4).tolist() == [[8, 1]]
    assert kernels["rows_f32"](table=table).tolist() == [[2, 1]]
    assert kernels.kernel("test.rows", dtype="f64")(table=table.astype(float), scale=2).tolist() == [[4, 1]]
    with refuses(ARGUMENT_TYPE, "choose 'dtype=f64,scaled=true', which takes other arguments"):
        kernels["test.rows"](table=table.astype(float))
    with refuses(ARGUMENT_TYPE, "'data' must be .* of f32, but is .* of f64; echo_f64 takes that type"):
        kernels["echo_f32"](data=np.ones(1), value=0)
    with refuses(ARGUMENT_TYPE, "'data' must be .* of i32"):
        kernels.kernel("test.echo", dtype="i32")(data=table, value=0)
    with refuses(NOT_FOUND, "no entry of test.rows has 'dtype=i8'"):
        kernels.kernel("test.rows", dtype="i8")
    with refuses(USAGE, "is a target"):
        kernels.kernel("rows_f32", scaled=True)
    with refuses(USAGE, "one word"):
        kernels.kernel("test.rows", dtype="f32,scaled=true")


def test_parameters_of_numpy_s_types(kernels):
    plain = kernels.kernel("test.rows", dtype="f32", scaled=True)
    for dtype in (np.float32, np.dtype("float32")):
        assert kernels.kernel("test.rows", dtype=dtype, scaled=np.True_) is plain


def test_a_nul_does_not_end_a_name(bundles, affine):
    file = bundles / "python_affine.accy"
    for attempt in (
        lambda: accy.load(f"{file}\0x"),
        lambda: accy.load(file, tuning=f"{file}\0x"),
        lambda: accy.build("kernels.yaml\0x"),
        lambda: accy.build({"families": "kernels\0x"}),
    ):
        with refuses(USAGE, "has a NUL"):
            attempt()
    with refuses(USAGE, "no argument"):
        affine(floats(0), in_=floats(1), **{"a\0x": 1})


def test_devices(kernels, affine_bundle):
    assert affine_bundle.kernel("test.affine", device="emulator")(floats(0), in_=floats(4)).tolist() == [8]
    with refuses(NO_CODE, "emulator"):
        kernels.kernel("test.echo", device="emulator")(data=floats(1), value=0)
    with refuses(ARGUMENT_TYPE, "'y' is on cpu, but the kernel is for cuda:1"):
        affine_bundle.kernel("test.affine", device="cuda:1")(floats(0), in_=floats(4))
    for name in ("gpu", "cuda:", "cuda:-1", "cuda:1x"):
        with refuses(USAGE, "unknown device"):
            kernels.kernel("test.echo", device=name)


def test_a_bundle_is_a_mapping(kernels):
    assert set(kernels) > {"test.echo", "test.rows", "rows_f32"}
    assert "echo_i8" in kernels
    assert kernels.get("nothing") is None
    assert kernels["test.echo"] is kernels.kernel("test.echo") is copy.deepcopy(kernels["test.echo"])
    with refuses(NOT_FOUND, "did you mean 'test.echo'"):
        kernels["test.ecko"]


def test_help(affine, echo):
    text = pydoc.render_doc(affine, renderer=pydoc.plaintext)
    assert "test.affine(y, products, in_, bias, n, bias_count, a)" in text
    assert "optional in array of f32, rank 1" in text
    assert "f32, by default 2.0" in text
    assert "dtype=bf16" in echo.__doc__
    assert list(inspect.signature(echo).parameters) == ["copy", "scalar_copy", "data", "n", "value"]
    assert affine.arguments[0] == accy.Argument("y", "inout", "f32", 1, False, None)


def test_a_kernel_outlives_its_bundle_and_file(bundles, tmp_path):
    file = tmp_path / "kernels \udcff.accy"
    file.write_bytes((bundles / "python_kernels.accy").read_bytes())
    echo = accy.load(file)["test.echo"]
    file.unlink()
    gc.collect()
    assert echo(data=floats(5), value=0)[0].tolist() == [5]


def test_bad_files(tmp_path):
    with refuses(IO, "nothing"):
        accy.load(tmp_path / "nothing \udcff")
    with refuses(BAD_BUNDLE, "test_calls.py"):
        accy.load(__file__)


def test_an_error_can_cross_processes():
    error = pickle.loads(pickle.dumps(accy.Error(SHAPE, "words")))
    assert (type(error), error.code, error.message, str(error)) == (accy.Error, SHAPE, "words", "words")


def test_a_kernel_that_was_never_made_cannot_be_called():
    with pytest.raises(TypeError):
        accy.Kernel.__new__(accy.Kernel)()
