"""Whole jobs as a Python program writes them, with their outputs' allocation, beside NumPy, SciPy and PyTorch."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

import accy
from report import Section, interleaved_medians, sampler

# The first is the reference for the others' results. One whose name starts with PyTorch is left out without it.
Contenders = dict[str, Callable[[], Any]]


def matrices() -> Iterator[tuple[str, Any]]:
    for side in (64, 256):
        line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
        yield f"a stencil on {side} x {side}", scipy.sparse.kronsum(line, line, "csr")
    if folder := os.environ.get("ACCY_DATA_DIR"):
        yield "bcsstk13", scipy.io.mmread(Path(folder, "matrices", "bcsstk13.mtx"), spmatrix=False).tocsr()


def spmv(kernels: accy.Bundle, torch: Any, a: Any) -> Contenders:
    kernel, x = kernels["sparse.spmv_csr"], np.random.default_rng(0).random(a.shape[1])
    parts = (a.indptr, a.indices, a.data)
    matrix = torch and torch.sparse_csr_tensor(*map(torch.from_numpy, parts), a.shape, check_invariants=True)
    vector = torch and torch.from_numpy(x)
    return {"SciPy": lambda: a @ x, "PyTorch": lambda: matrix @ vector, "accy": lambda: kernel(None, *parts, x)}


def conjugate_gradient(kernels: accy.Bundle, torch: Any, a: Any) -> Contenders:
    """Fifty of SciPy's iterations, with only the product replaced."""
    kernel, b = kernels["sparse.spmv_csr"], a @ np.ones(a.shape[0])
    product = scipy.sparse.linalg.LinearOperator(
        a.shape, lambda x: kernel(None, a.indptr, a.indices, a.data, x), dtype=float
    )
    jacobi = scipy.sparse.diags_array(1 / a.diagonal())

    def solve(operator: Any) -> Any:
        return scipy.sparse.linalg.cg(operator, b, rtol=0, maxiter=50, M=jacobi)[0]

    return {"SciPy": lambda: solve(a), "accy": lambda: solve(product)}


def prefix_sum(kernels: accy.Bundle, torch: Any, data: Any) -> Contenders:
    kernel, tensor = kernels["scan.prefix_sum"], torch and torch.from_numpy(data)
    return {"NumPy": data.cumsum, "PyTorch": lambda: tensor.cumsum(0), "accy": lambda: kernel(data=data)}


def histogram(kernels: accy.Bundle, torch: Any, data: Any) -> Contenders:
    kernel, tensor = kernels["histogram.histogram"], torch and torch.from_numpy(data)
    return {
        "NumPy": lambda: np.histogram(data, 256, (0, 1))[0],
        "PyTorch": lambda: tensor.histc(256, 0, 1),
        "accy": lambda: kernel(data=data, bins=256, lo=0, width=1 / 256),
    }


def select(kernels: accy.Bundle, torch: Any, data: Any) -> Contenders:
    kernel, tensor = kernels.kernel("compaction.select", predicate="greater"), torch and torch.from_numpy(data)

    def with_accy() -> Any:
        kept, count = kernel(data=data, threshold=0.5)
        return kept[: count[0]]

    return {"NumPy": lambda: data.compress(data > 0.5), "PyTorch": lambda: tensor[tensor > 0.5], "accy": with_accy}


def stable_argsort(kernels: accy.Bundle, torch: Any, data: Any) -> Contenders:
    kernel, keys = kernels["sort.radix_pairs"], (data * (1 << 30)).astype("int32")
    places, tensor = np.arange(len(keys), dtype="int32"), torch and torch.from_numpy(keys)
    return {
        "NumPy": lambda: keys.argsort(kind="stable"),
        "PyTorch": lambda: tensor.argsort(stable=True),
        "accy": lambda: kernel(keys=keys, values=places, key_bits=32)[1],
    }


def measure(section: Section, kernels: accy.Bundle, torch: Any) -> None:
    arrays: list[tuple[str, Any]] = [
        (f"2^{bits} values", np.random.default_rng(0).random(1 << bits, "float32")) for bits in (12, 20)
    ]
    rows: list[tuple[Callable[..., Contenders], str, Any]] = []
    rows += [(job, *it) for it in matrices() for job in (spmv, conjugate_gradient)]
    rows += [(job, *it) for it in arrays for job in (prefix_sum, histogram, select, stable_argsort)]
    for job, case, data in rows:
        if not section.wants(job.__name__, case):
            continue
        contenders = {name: it for name, it in job(kernels, torch, data).items() if torch or name != "PyTorch"}
        expected, *results = (np.asarray(it()) for it in contenders.values())
        # NumPy's sums are kept in f32.
        tolerance = 1e-4 * np.abs(expected).max() if expected.dtype.kind == "f" else 0
        for result in results:
            np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance, err_msg=job.__name__)
        times = interleaved_medians({name: sampler("work()", {"work": it}) for name, it in contenders.items()})
        section.add(job.__name__, case, times.pop("accy"), times)
