"""What Python adds to a launch: sparse.spmv_csr, with its five arrays, on a matrix of one entry."""

import ctypes as c
import itertools
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import accy
from report import Sampler, Section, interleaved_medians, sampler

FAMILY = "sparse.spmv_csr"
BUDGET = 500


class Arg(c.Structure):
    _fields_ = (("kind", c.c_uint32), ("type", c.c_uint32), ("value", c.c_uint64), ("length", c.c_uint64))


class CKernel:
    """The kernel through the C API, as a binding by ctypes would call it. It checks none of an array's properties."""

    SCALAR, BUFFER = 0, 1
    I32, U32, F32 = 4, 8, 12

    def __init__(self, library: str, bundle_file: str) -> None:
        self.api = api = c.CDLL(library)
        bundle, device, self.handle = c.c_void_p(), c.c_void_p(), c.c_void_p()
        api.accy_bundle_open(os.fsencode(bundle_file), c.byref(bundle))
        api.accy_device_open(b"cpu", None, None, c.byref(device))
        api.accy_kernel_load_family(bundle, device, FAMILY.encode(), None, c.c_uint64(0), c.byref(self.handle))
        api.launch_repeatedly.argtypes = (c.c_void_p, c.c_void_p, c.c_void_p, c.c_size_t, c.c_size_t)

    def args(self, address: Callable[[Any], int], y: Any, row_ptr: Any, cols: Any, values: Any, x: Any) -> Any:
        buffers = ((self.F32, y), (self.I32, row_ptr), (self.I32, cols), (self.F32, values), (self.F32, x))
        return (Arg * 8)(
            *[Arg(self.BUFFER, element, address(array), array.shape[0]) for element, array in buffers],
            *[Arg(self.SCALAR, self.U32, array.shape[0], 0) for array in (y, cols, x)],
        )

    def launch(self, args: Any, other_args: Any = None, repeats: int = 1) -> None:
        if status := self.api.launch_repeatedly(self.handle, args, other_args, len(args), repeats):
            raise RuntimeError(f"the C call gave the status {status}")

    def sampler(self, args: Any, other_args: Any) -> Sampler:
        def sample(repeats: int) -> float:
            start = time.perf_counter()
            self.launch(args, other_args, repeats)
            return time.perf_counter() - start

        return sample


def numpy_address(array: Any) -> int:
    return int(array.ctypes.data)


def measure(section: Section, kernels: accy.Bundle, in_c: CKernel, torch: Any) -> None:
    arrays = {
        "y": np.zeros(1, "float32"),
        "row_ptr": np.array([0, 1], "int32"),
        "cols": np.array([0], "int32"),
        "values": np.array([2], "float32"),
        "x": np.array([3], "float32"),
    }
    spmv, five = kernels[FAMILY], ", ".join(arrays)
    by_name = ", ".join(f"{name}={name}" for name in arrays)
    by_ctypes = {"ctypes": f"in_c.launch(in_c.args(address, {five}))"}
    # A call whose shapes and scalars are not the last one's is inferred anew.
    in_turn = f"spmv({five.replace('x', 'next(xs)')})"
    xs = [arrays["x"], np.array([3, 0], "float32")]
    on_numpy = {**arrays, "spmv": spmv, "in_c": in_c, "address": numpy_address, "xs": itertools.cycle(xs)}
    rows = [
        ("NumPy, by position", f"spmv({five})", on_numpy, by_ctypes, BUDGET),
        ("NumPy, by name", f"spmv({by_name})", on_numpy, by_ctypes, BUDGET),
        ("NumPy, with shapes that change", in_turn, on_numpy, {}, BUDGET),
        ("NumPy, allocating y", f"y = spmv({five.replace('y', 'None')})", on_numpy, {}, 0),
    ]
    if torch is not None:
        accy.torch.register({"spmv": spmv}, "bench")
        schema = "(Tensor(a!) y, Tensor row_ptr, Tensor cols, Tensor values, Tensor x) -> ()"
        on_torch = on_numpy | {name: torch.from_numpy(array) for name, array in arrays.items()}
        on_torch |= {
            "xs": itertools.cycle(map(torch.from_numpy, xs)),
            "address": torch.Tensor.data_ptr,
            "operator": torch.ops.bench.spmv.default,
            "custom_op": torch.library.custom_op(
                "bench::custom", lambda *it: spmv(*it), mutates_args=["y"], schema=schema
            ),
        }
        by_custom_op = {"custom_op": f"custom_op({five})"}
        rows += [
            ("PyTorch, by position", f"spmv({five})", on_torch, by_ctypes | by_custom_op, BUDGET),
            ("PyTorch, with shapes that change", in_turn, on_torch, {}, BUDGET),
            ("PyTorch, allocating y", f"y = spmv({five.replace('y', 'None')})", on_torch, {}, 0),
            ("PyTorch, as an operator", f"operator({five})", on_torch, by_custom_op, 0),
        ]

    c_args, other_c_args = (in_c.args(numpy_address, **arrays | {"x": x}) for x in xs)
    job = "a call, over the C call"
    for case, statement, names, peers, budget in rows:
        if not section.wants(job, case):
            continue
        statements = {"accy": statement, **peers}
        for it in statements.values():
            arrays["y"][0] = 0
            after: dict[str, Any] = dict(names)
            exec(it, after)
            np.testing.assert_equal(float(after["y"][0]), 6, it)
        c_call = in_c.sampler(c_args, other_c_args if statement == in_turn else c_args)
        times = interleaved_medians({"C": c_call} | {name: sampler(it, names) for name, it in statements.items()})
        section.add(job, case, times["accy"] - times["C"], {name: times[name] - times["C"] for name in peers}, budget)
