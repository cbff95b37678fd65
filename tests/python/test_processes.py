"""Threads, forks and the interpreter's exit."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import accy
from support import run_python


def test_other_threads_run_during_a_call_and_cannot_free_its_arrays(kernels):
    memory = bytearray(8)

    class Flags:
        """Only the call holds what this exports."""

        def __dlpack_device__(self):
            return (1, 0)

        def __dlpack__(self, **options):
            return np.frombuffer(memory, "int32").__dlpack__(**options)

    with ThreadPoolExecutor() as pool:
        call = pool.submit(kernels["test.handshake"], Flags())
        while memory[0] == 0 and not call.done():
            time.sleep(0.001)
        try:
            with pytest.raises(BufferError):
                memory.extend(bytes(1 << 20))
        finally:
            memory[4] = 1
        call.result()
    assert memory[0] == 1


def test_threads_share_a_kernel_and_its_workspaces(bundles):
    affine = accy.load(bundles / "python_affine.accy")["test.affine"]

    def work(seed):
        random = np.random.default_rng(seed)
        for _ in range(30):
            x = random.random(random.integers(100_000), "float32")
            np.testing.assert_array_equal(affine(np.zeros_like(x), in_=x, a=seed), np.float32(seed) * x)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(1, 7)))


def test_a_child_that_is_forked_during_calls_can_call(bundles):
    source = """
        import os, sys, threading, warnings
        import accy, numpy as np
        warnings.simplefilter("ignore", DeprecationWarning)
        affine = accy.load(sys.argv[1])["test.affine"]
        x = np.ones(200_000, "float32")
        is_right = lambda: (affine(np.zeros_like(x), in_=x) == 2).all()
        done = threading.Event()
        def keep_calling():
            while not done.is_set():
                assert is_right()
        thread = threading.Thread(target=keep_calling)
        assert is_right()
        thread.start()
        for _ in range(5):
            child = os.fork()
            if child == 0:
                os._exit(0 if is_right() else 1)
            print(os.waitpid(child, 0)[1])
        done.set()
    """
    assert run_python(source, bundles / "python_affine.accy").split() == ["0"] * 5


def test_exit_while_daemon_threads_call(bundles):
    source = """
        import sys, threading
        import accy, numpy as np
        affine = accy.load(sys.argv[1])["test.affine"]
        started = threading.Semaphore(0)
        def keep_calling():
            x = np.ones(20_000, "float32")
            while True:
                affine(np.zeros_like(x), in_=x)
                started.release()
        for _ in range(3):
            threading.Thread(target=keep_calling, daemon=True).start()
        for _ in range(30):
            started.acquire()
        print("done")
    """
    assert run_python(source, bundles / "python_affine.accy") == "done\n"


def test_importing_is_light():
    assert run_python("import accy, sys; print({'numpy', 'torch'} & set(sys.modules))") == "set()\n"
