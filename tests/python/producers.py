"""Array libraries for the tests. Their arrays lie in NumPy's memory, and say of it whatever a test wants."""

import ctypes as c
from typing import ClassVar

import numpy as np

CPU, CUDA, PINNED, ROCM, MANAGED = 1, 2, 3, 10, 13
READ_ONLY, COPIED = 1, 2


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Versioned(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    )


class Legacy(c.Structure):
    _fields_ = (("tensor", Tensor), ("context", c.c_void_p), ("deleter", Deleter))


_new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, Deleter)(("PyCapsule_New", c.pythonapi))
VERSIONED_NAME, LEGACY_NAME, API_NAME = b"dltensor_versioned", b"dltensor", b"dlpack_exchange_api"


class Producer:
    """Has __dlpack__ alone. `held` counts the exports that were not yet released."""

    def __init__(self, array, device=(CPU, 0), *, legacy=False, flags=0, major=1, **overrides):
        self.array, self.device, self.legacy = array, device, legacy
        self.held, self.requests = 0, []
        self._shape = (c.c_int64 * array.ndim)(*array.shape)
        self._strides = (c.c_int64 * array.ndim)(*(stride // array.itemsize for stride in array.strides))
        code = "iuf".index(array.dtype.kind)
        tensor = Tensor(array.ctypes.data, *device, array.ndim, code, 8 * array.itemsize, 1, self._shape, self._strides)
        for name, value in overrides.items():
            setattr(tensor, name, value)
        self._release = Deleter(lambda _: setattr(self, "held", self.held - 1))
        self.managed = Legacy(tensor) if legacy else Versioned(major, 0, None, self._release, flags, tensor)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **options):
        self.requests.append(options)
        self.held += 1
        return _new_capsule(c.addressof(self.managed), LEGACY_NAME if self.legacy else VERSIONED_NAME, self._release)


class OldProducer(Producer):
    """From before DLPack 1.0, which added the other options."""

    def __init__(self, array, device=(CPU, 0)):
        super().__init__(array, device, legacy=True)

    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream=stream)


class ExchangeApi(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("older", c.c_void_p),
        ("allocate", c.PYFUNCTYPE(c.c_int, c.POINTER(Tensor), c.POINTER(c.c_void_p), c.c_void_p, c.c_void_p)),
        ("manage", c.PYFUNCTYPE(c.c_int, c.py_object, c.POINTER(c.c_void_p))),
        ("to_object", c.PYFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(c.c_void_p))),
        ("borrow", c.c_void_p),
        ("current_stream", c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_void_p))),
    )


def exchange_library():
    """A new type of array with the C exchange API. Its `streams` has each GPU's current one."""

    class Exchanged(Producer):
        streams: ClassVar = {}
        __dlpack__ = None

    allocated = {}

    def allocate(prototype, out, _context, _set_error):
        it = prototype[0]
        array = np.empty(it.shape[: it.ndim], f"{'iuf'[it.code]}{it.bits // 8}")
        made = Exchanged(array, (it.device_type, it.device_id))
        out[0] = c.addressof(made.managed)
        allocated[out[0]] = made
        return 0

    def manage(array, out):
        array.held += 1
        out[0] = c.addressof(array.managed)
        return 0

    def to_object(managed, out):
        made = allocated.pop(managed)
        c.pythonapi.Py_IncRef(c.py_object(made))
        out[0] = id(made)
        return 0

    def current_stream(_device_type, gpu, out):
        out[0] = Exchanged.streams.get(gpu)
        return 0

    types = dict(ExchangeApi._fields_)
    functions = {it.__name__: types[it.__name__](it) for it in (allocate, manage, to_object, current_stream)}
    # A later version comes first, and leads to the one that accy knows.
    Exchanged.api = ExchangeApi(1, 3, **functions)
    Exchanged.later_api = ExchangeApi(2, 0, c.addressof(Exchanged.api))
    Exchanged.__dlpack_c_exchange_api__ = _new_capsule(c.addressof(Exchanged.later_api), API_NAME, Deleter())
    return Exchanged
