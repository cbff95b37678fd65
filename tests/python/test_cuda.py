"""Devices and streams, against the stand-in driver. It records kernels and does not run them."""

import contextlib
import ctypes as c
import os
import sys
import types
from collections import defaultdict

import numpy as np
import pytest

from producers import CUDA, MANAGED, OldProducer, Producer, exchange_library
from support import ARGUMENT_COUNT, ARGUMENT_TYPE, NO_CODE, refuses

# It links the stand-in, which the loader then finds as libcuda.so.1.
probe = c.CDLL(os.environ["ACCY_TEST_PROBE"])
probe.probe_stream.restype = c.c_void_p
probe.probe_take_log.restype = c.c_char_p
probe.probe_start()
FIRST, SECOND, OF_OTHER_GPU = probe.probe_stream(0, 0), probe.probe_stream(0, 1), probe.probe_stream(1, 0)
LEGACY, NO_DEVICE = 0, 7


def take_log():
    log = defaultdict(list)
    for line in probe.probe_take_log().decode().splitlines():
        kind, _, rest = line.partition(" ")
        log[kind].append(rest)
    assert log["violation"] == []
    launches = [(symbol, *map(int, numbers)) for symbol, *numbers in map(str.split, log["launch"])]
    return types.SimpleNamespace(
        places={(gpu, stream) for _, gpu, stream, _ in launches},
        first_addresses={symbol: address for symbol, _, _, address in launches},
        calls=log["call"],
        pending=set(map(int, log["pending"])),
    )


def on_gpu(library, gpu=0, device_type=CUDA):
    return library(np.zeros(100, "float32"), (device_type, gpu))


@pytest.fixture
def library():
    take_log()
    return exchange_library()


@pytest.mark.parametrize(("gpu", "stream"), [(0, FIRST), (0, SECOND), (0, LEGACY), (1, OF_OTHER_GPU), (1, LEGACY)])
def test_launches_on_the_arrays_gpu_and_current_stream_without_waiting(affine, library, gpu, stream):
    library.streams[gpu] = stream
    y = on_gpu(library, gpu)
    products = affine(y, in_=on_gpu(library, gpu))
    log = take_log()
    assert (type(products), products.device) == (library, (CUDA, gpu))
    assert log.places == {(gpu, stream)}
    assert log.first_addresses["add"] == y.array.ctypes.data
    assert log.pending == {stream}
    assert not [name for name in log.calls if "Synchronize" in name]


def test_each_stream_has_its_own_workspace(affine, library):
    workspaces = []
    for library.streams[0] in (FIRST, SECOND, FIRST):
        affine(on_gpu(library), in_=on_gpu(library))
        workspaces.append(take_log().first_addresses["multiply"])
    assert workspaces[0] == workspaces[2] != workspaces[1]


def test_a_call_can_be_captured(affine, library):
    library.streams[0] = SECOND
    stream = c.c_void_p(SECOND)
    probe.probe_set_capturing(stream, 1)
    affine(on_gpu(library), in_=on_gpu(library))
    probe.probe_set_capturing(stream, 0)
    assert (probe.probe_graph_size(stream), take_log().places) == (2, set())


def test_libraries_on_two_streams_are_kept_in_order(affine, library):
    other = exchange_library()
    library.streams[0], other.streams[0] = FIRST, SECOND
    probe.probe_queue_work(c.c_void_p(SECOND))
    affine(on_gpu(library), in_=on_gpu(other))
    log = take_log()
    assert (log.places, log.pending) == ({(0, FIRST)}, set())
    assert log.calls.index("cuStreamSynchronize") < log.calls.index("cuLaunchKernel")


def test_libraries_on_one_stream_do_not_wait(affine, library):
    other = exchange_library()
    library.streams[0], other.streams[0] = None, 1
    affine(on_gpu(library), in_=on_gpu(other))
    assert take_log().pending == {LEGACY}


@pytest.mark.parametrize("stream", [FIRST, LEGACY])
@pytest.mark.parametrize("producer", [Producer, OldProducer])
def test_a_library_that_names_no_stream_is_waited_for(affine, library, producer, stream):
    library.streams[0] = stream
    x = on_gpu(producer)
    affine(on_gpu(library), in_=x)
    log = take_log()
    assert [request["stream"] for request in x.requests] == [1]
    assert (log.places, log.pending) == ({(0, stream)}, set())
    assert (log.calls.index("cuStreamSynchronize") < log.calls.index("cuLaunchKernel")) == (stream != LEGACY)


@pytest.mark.parametrize("memory", [CUDA, MANAGED])
def test_cupy_s_interface(affine, library, monkeypatch, memory):
    current = [0]

    class Device(contextlib.AbstractContextManager):
        def __init__(self, gpu):
            self.id = gpu

        def __enter__(self):
            current.append(self.id)

        def __exit__(self, *_):
            current.pop()

    class Array(Producer):
        def __init__(self, array, device):
            # CuPy's capsule has device 0 for managed memory, on whichever GPU.
            super().__init__(array, (MANAGED, 0) if memory == MANAGED else device, legacy=True)
            self.place, self.device = device, Device(device[1])

        def __dlpack_device__(self):
            return self.place

    def get_current_stream():
        return types.SimpleNamespace(ptr=[FIRST, OF_OTHER_GPU][current[-1]])

    cupy = types.SimpleNamespace(
        ndarray=Array,
        empty=lambda shape, dtype: Array(np.empty(shape, dtype), (CUDA, current[-1])),
        cuda=types.SimpleNamespace(Device=Device, get_current_stream=get_current_stream),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    y = on_gpu(Array, 1)
    products = affine(y, in_=on_gpu(Array, 1))
    log = take_log()
    assert (products.place, y.requests[0]["stream"]) == ((CUDA, 1), -1)
    assert (log.places, log.pending) == ({(1, OF_OTHER_GPU)}, {OF_OTHER_GPU})


def test_managed_memory_runs_on_its_gpu(affine, library):
    affine(on_gpu(library, 1, MANAGED), in_=on_gpu(library, 1))
    assert take_log().places == {(1, LEGACY)}


def test_a_named_device(affine_bundle, library):
    affine_bundle.kernel("test.affine", device="cuda")(on_gpu(library, 1), in_=on_gpu(library, 1))
    assert take_log().places == {(1, LEGACY)}
    for device in ("cuda:0", "cpu", "emulator"):
        with refuses(ARGUMENT_TYPE, f"'y' is on cuda:1, but the kernel is for {device}"):
            affine_bundle.kernel("test.affine", device=device)(on_gpu(library, 1), in_=on_gpu(library, 1))


def test_a_refused_call_queues_nothing(affine, echo, library):
    with refuses(ARGUMENT_TYPE, "'in' is on cuda:1, but 'y' is on cuda:0"):
        affine(on_gpu(library), in_=on_gpu(library, 1))
    with refuses(ARGUMENT_TYPE, "'in' is on cpu, but 'y' is on cuda:0"):
        affine(on_gpu(library), in_=np.zeros(100, "float32"))
    with refuses(ARGUMENT_COUNT, "'products' is missing, and no array's library can allocate it on cuda:0"):
        affine(on_gpu(Producer), in_=on_gpu(Producer))
    with refuses(NO_DEVICE, "there is no cuda:2"):
        affine(on_gpu(library, 2), in_=on_gpu(library, 2))
    with refuses(NO_CODE, "echo_f32"):
        echo(data=on_gpu(library), value=0)
    assert take_log().places == set()
