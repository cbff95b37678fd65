"""Arrays by the buffer protocol and DLPack: each is used in place, or refused by name."""

import array
import ctypes
import sys

import numpy as np
import pytest

from accy._records import mismatch
from producers import COPIED, CUDA, PINNED, READ_ONLY, ROCM, OldProducer, Producer, exchange_library
from support import ARGUMENT_TYPE, MISALIGNED, OVERLAP, SHAPE, refuses

STEP = np.dtype([("count", "i4"), ("size", "f4", 2), ("unused", "i4")])


def counting(*shape):
    return np.arange(np.prod(shape, dtype=int), dtype="float32").reshape(shape)


@pytest.mark.parametrize("wrap", [lambda it: it, memoryview, Producer, exchange_library()])
class TestEveryProtocol:
    def test_writes_in_place(self, echo, wrap):
        whole = np.zeros(5, "float32")
        echo(wrap(whole[1:4]), data=wrap(counting(6)[3:]), value=0)
        assert whole.tolist() == [0, 3, 4, 5, 0]

    @pytest.mark.parametrize(
        "strided", [counting(8)[::2], counting(4)[::-1], counting(2, 2).T, np.broadcast_to(counting(1), 4)]
    )
    def test_strided(self, echo, wrap, strided):
        with refuses(SHAPE, "test.echo: 'data' is strided"):
            echo(data=wrap(strided), value=0)
        with refuses(SHAPE, "test.echo: 'copy' is strided"):
            echo(wrap(strided), data=counting(4), value=0)

    @pytest.mark.parametrize(
        "data", [counting(), counting(0), counting(8, 3)[:0, ::2], counting(4, 3)[1::8], counting(9)[4::9]]
    )
    def test_no_axes_no_elements_and_strides_that_mean_nothing(self, echo, wrap, data):
        copied = np.full(data.size, -1, "float32")
        echo(wrap(copied), data=wrap(data), value=0)
        assert copied.tolist() == data.ravel().tolist()

    def test_wrong_type(self, echo, wrap):
        with refuses(ARGUMENT_TYPE, "'copy' must be .* of f32, but is .* of f64"):
            echo(wrap(np.zeros(2)), data=counting(2), value=0)

    def test_overlap(self, echo, affine, wrap):
        data = counting(4)
        with refuses(OVERLAP, "'copy' is written, so it may not overlap 'data'"):
            echo(wrap(data[1:]), data=wrap(data[:3]), value=0)
        with refuses(OVERLAP, "'y' is written"):
            affine(wrap(data), in_=data)
        echo(wrap(data), data=wrap(data), value=0)
        assert data.tolist() == [0, 1, 2, 3]


def test_other_buffers(echo):
    assert echo(data=b"ab", value=0)[0].tolist() == [97, 98]
    assert echo(data=array.array("q", [-5]), value=0)[0].tolist() == [-5]
    out = (ctypes.c_double * 2)()
    echo(out, data=(ctypes.c_double * 2)(1, 2), value=0)
    assert list(out) == [1, 2]


def test_read_only(echo):
    frozen = counting(2)
    frozen.flags.writeable = False
    assert echo(data=frozen, value=0)[0].tolist() == [0, 1]
    for output in (frozen, Producer(frozen, flags=READ_ONLY), exchange_library()(frozen, flags=READ_ONLY)):
        with refuses(ARGUMENT_TYPE, "'copy' must be a writable buffer of f32, but is a read-only"):
            echo(output, data=np.ones(2, "float32"), value=0)
    assert frozen.tolist() == [0, 1]
    with refuses(ARGUMENT_TYPE, "'copy' must be a writable"):
        echo(np.broadcast_arrays(counting(1), counting(1, 1))[0], data=counting(1), value=0)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (np.ones(2, ">f4"), "is byte-swapped"),
        (np.ones(2, np.longdouble), "no kernel takes"),
        (np.ones(2, object), "no kernel takes"),
        (np.array(["abcd"]), "no kernel takes"),
        (np.ones(2, "datetime64[s]"), "cannot be read in place"),
        (np.ones(2, "complex64"), "but is .* of f32x2"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
        ([1.0], "must be an array, but is of the type list"),
        (1.0, "must be an array"),
        (Producer(counting(2), flags=COPIED), "was copied"),
        (Producer(counting(2), major=2), "DLPack 2"),
        (Producer(counting(2), (ROCM, 0)), "neither the host nor a CUDA GPU"),
        (Producer(counting(2), code=10, bits=8), "no kernel takes"),
        (Producer(counting(2), code=0, bits=4), "no kernel takes"),
        (Producer(counting(2), data=None, byte_offset=1 << 20), "has no memory"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_arrays_that_will_not_do(echo, data, words):
    with refuses(ARGUMENT_TYPE, f"'data' .*{words}"):
        echo(data=data, value=0)


def test_misaligned(echo):
    with refuses(MISALIGNED, "'data'"):
        echo(data=np.zeros(9, "uint8")[1:].view("float32"), value=0)


def test_misplaced(affine):
    with refuses(ARGUMENT_TYPE, "'in' is on cuda:0, but 'y' is on cpu"):
        affine(counting(2), in_=Producer(counting(2), (CUDA, 0)))
    assert affine(counting(2), in_=Producer(counting(2), (PINNED, 0))).tolist() == [0, 2]


def test_byte_offset_and_null_strides(echo):
    data = counting(4)
    assert echo(data=Producer(data[:2], byte_offset=8, strides=None), value=0)[0].tolist() == [2, 3]


@pytest.mark.parametrize("legacy", [lambda it: Producer(it, legacy=True), OldProducer])
def test_a_legacy_capsule_is_only_read(echo, legacy):
    assert echo(data=legacy(counting(3)), value=0)[0].tolist() == [0, 1, 2]
    with refuses(ARGUMENT_TYPE, "'copy' must be a writable buffer"):
        echo(legacy(counting(3)), data=counting(3), value=0)


def test_asks_for_no_copy(echo):
    data = Producer(counting(1))
    echo(data=data, value=0)
    assert data.requests == [{"max_version": (1, 0), "copy": False}]


def test_outputs_come_from_the_inputs_library(echo):
    library = exchange_library()
    copied, _ = echo(data=library(counting(3)), value=0)
    assert (type(copied), copied.array.tolist()) == (library, [0, 1, 2])

    class Standard(Producer):
        float32 = "float32"

        def __array_namespace__(self):
            return self

        def empty(self, shape, dtype, device):
            return Standard(np.empty(shape, dtype), device)

    copied, _ = echo(data=Standard(counting(3)), value=0)
    assert (type(copied), copied.array.tolist()) == (Standard, [0, 1, 2])


def test_releases_every_array_whatever_fails(echo):
    plain, exported, exchanged = counting(2), Producer(counting(1)), exchange_library()(counting(2))
    references = sys.getrefcount(plain)
    echo(plain, exported, exchanged, value=0)
    with refuses(ARGUMENT_TYPE, "'value'"):
        echo(plain, exported, exchanged, value="")
    for strided in (Producer(counting(4)[::2]), type(exchanged)(counting(4)[::2])):
        with refuses(SHAPE, "strided"):
            echo(plain, exported, strided, value=0)
        assert strided.held == 0
    assert (sys.getrefcount(plain), exported.held, exchanged.held) == (references, 0, 0)


def test_an_interrupt_in_a_library_stays_one(echo):
    class Interrupted(Producer):
        def __dlpack__(self, **options):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        echo(data=Interrupted(counting(1)), value=0)


def test_jax(echo):
    jnp = pytest.importorskip("jax.numpy")
    for dtype in (jnp.float32, jnp.bfloat16):
        data = jnp.arange(3, dtype=dtype)
        copied, _ = echo(data=data, value=0)
        assert (type(copied), copied.dtype, copied.tolist()) == (np.ndarray, dtype, [0, 1, 2])
        with refuses(ARGUMENT_TYPE, "'copy' must be a writable buffer"):
            echo(data, data=copied, value=0)


def ctype(base, *fields):
    return type("Record", (base,), {"_fields_": fields})


@pytest.mark.parametrize(
    ("member", "good", "bad"),
    [
        ("pointer to f32", "u8 i8", "f8 S8"),
        ("enum of 4 bytes {A = 0}", "u4 i4", "f4 S4"),
        ("i8", "i1 u1 S1", "?"),
        ("u16", "u2", "i2 f2 S2"),
        ("bool", "?", "u1 S1"),
        ("f16", "f2 u2", "i2"),
        ("bf16", "u2", "f2"),
        ("u32:3", "u4 u1", "f4"),
    ],
)
def test_kinds_that_stand_for_a_member(member, good, bad):
    kinds = f"{good} {bad}".split()
    assert [it for it in kinds if not mismatch(np.zeros(1, [("a", it)]), [("a", member, 0)])] == good.split()


def test_members_that_are_bit_fields_unions_or_text():
    bits = ctype(ctypes.Structure, ("a", ctypes.c_uint, 3), ("b", ctypes.c_uint, 4))()
    assert not mismatch(bits, [("a", "u32:3", 0), ("b", "u32:4", 3)])
    assert mismatch(bits, [("a", "u32:4", 0), ("b", "u32:3", 4)])
    union = [("i", "i32", 0), ("f", "f32", 0)]
    assert not mismatch(ctype(ctypes.Union, ("i", ctypes.c_int), ("f", ctypes.c_float))(), union)
    assert not mismatch(np.zeros(1, [("f", "f4")]), union)
    assert mismatch(np.zeros(1, [("u", "u4")]), union)
    assert not mismatch(np.zeros(1, [("name", "S4")]), [("name[3]", "i8", 24)])
    assert not mismatch(ctype(ctypes.Structure, ("p", ctypes.POINTER(ctypes.c_float)))(), [("p", "pointer", 0)])


class TestRecords:
    steps = np.array([(2, (0, 3), 0), (1, (0, 5), 0)], STEP)
    start = np.array((0, (100, 200), 0), STEP)
    expected = ((116, 226), (115, 225))

    def walk(self, kernels, **changes):
        return kernels["test.records"](**{"steps": self.steps, "origin": (10, 20), "start": self.start, **changes})

    def test_every_form(self, kernels):
        class Step(ctypes.Structure):
            _fields_ = (("count", ctypes.c_int), ("size", ctypes.c_float * 2), ("unused", ctypes.c_int))

        renamed = self.steps.view([("n", "i4"), ("width", "f4"), ("height", "f4"), ("rest", "i4")])
        for steps in (self.steps, renamed, self.steps.view("V16"), self.steps.view("uint8").reshape(2, 16)):
            np.testing.assert_array_equal(self.walk(kernels, steps=steps), self.expected)
        for start in (self.start[()], self.start.tobytes(), Step(0, (100, 200))):
            np.testing.assert_array_equal(self.walk(kernels, start=start, origin=np.array([10, 20])), self.expected)

    def test_vectors_may_be_complex(self, kernels):
        points = self.walk(kernels, origin=(0, 0)).view("complex64").ravel()
        self.walk(kernels, points=points)
        assert points.tolist() == [116 + 226j, 115 + 225j]

    def test_outputs_are_aligned(self, kernels):
        outputs = [self.walk(kernels) for _ in range(20)]
        assert {it.ctypes.data % 256 for it in outputs} == {0}

    @pytest.mark.parametrize(
        "fields",
        [
            [("size", "f4", 2), ("count", "i4"), ("unused", "i4")],
            [("unused", "i4"), ("size", "f4", 2), ("count", "i4")],
            [("count", ">i4"), ("size", "f4", 2), ("unused", "i4")],
            *([("count", kind), ("size", "f4", 2), ("unused", "i4")] for kind in ("f4", "u4", "S4")),
        ],
    )
    def test_other_fields_of_the_same_size(self, kernels, fields):
        self.walk(kernels)
        with refuses(ARGUMENT_TYPE, r"'steps' has .* at byte 0, where the kernel has count \(i32\)"):
            self.walk(kernels, steps=np.zeros(2, fields))
        with refuses(ARGUMENT_TYPE, "'start' has .* at byte 0"):
            self.walk(kernels, start=np.zeros((), fields))

    def test_each_element_of_a_member_array(self, kernels):
        with refuses(ARGUMENT_TYPE, r"'steps' has b \('<i4'\) at byte 4"):
            self.walk(kernels, steps=np.zeros(2, [("a", "i4"), ("b", "i4"), ("c", "f4"), ("d", "i4")]))

    @pytest.mark.parametrize("wrap", [lambda it: it, memoryview])
    def test_bit_fields_and_unions_of_ctypes(self, kernels, wrap):
        rest = (("size", ctypes.c_float * 2), ("unused", ctypes.c_int))
        step = ctype(ctypes.Structure, ("count", ctypes.c_int), *rest)
        self.walk(kernels, steps=wrap((step * 2)()), start=wrap(step()))
        for other in (
            ctype(ctypes.Structure, ("count", ctypes.c_int, 3), *rest),
            ctype(ctypes.Union, ("a", ctypes.c_double * 2)),
            ctype(ctypes.Union, ("step", step), ("a", ctypes.c_double * 2)),
        ):
            for name, value in (("steps", (other * 2)()), ("start", other())):
                with refuses(ARGUMENT_TYPE, f"'{name}' has .* at byte 0, where the kernel has count"):
                    self.walk(kernels, **{name: wrap(value)})

    def test_wrong_scalars_and_lanes(self, kernels):
        with refuses(ARGUMENT_TYPE, r"'points' has y \('<i4'\) at byte 4, where the kernel has a lane \(f32x2\)"):
            self.walk(kernels, points=np.zeros(2, [("x", "f4"), ("y", "i4")]))
        for start in (self.steps, b"short", np.zeros(4, "float32")):
            with refuses(ARGUMENT_TYPE, "'start' must be one struct of 16 bytes"):
                self.walk(kernels, start=start)
        for origin in (1.0, (1, 2, 3), "ab", b"ab", bytearray(2), memoryview(b"ab")):
            with refuses(ARGUMENT_TYPE, "'origin' must be a scalar of f32"):
                self.walk(kernels, origin=origin)
