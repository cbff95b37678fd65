"""Runs the ```python blocks of the README and the manual in the working folder, as a reader would, and checks them.

A page's first block solves a system, and its second needs PyTorch. The matrix is bcsstk13 if ACCY_DATA_DIR is set.
"""

import os
import re
import shutil
from pathlib import Path

import numpy as np
from scipy import io, sparse

ROOT = Path(__file__).parents[2]
PAGES = [page for page in (ROOT / "README.md", ROOT / "docs/python.md") if "```python" in page.read_text()]


def run_block(page, index):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert len(blocks) == 2
    names = {}
    exec(blocks[index], names)
    return names


def check_solve(page):
    if folder := os.environ.get("ACCY_DATA_DIR"):
        shutil.copyfile(Path(folder, "matrices/bcsstk13.mtx"), "matrix.mtx")
    else:
        line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(40, 40))
        io.mmwrite("matrix.mtx", sparse.kronsum(line, line))
    names = run_block(page, 0)
    a = io.mmread("matrix.mtx", spmatrix=False).tocsr()
    b = a @ np.ones(a.shape[0])
    expected, status = sparse.linalg.cg(a, b, M=sparse.diags_array(1 / a.diagonal()), rtol=1e-10)
    assert names["status"] == status == 0
    assert np.linalg.norm(a @ names["x"] - b) <= 2e-10 * np.linalg.norm(b)
    np.testing.assert_allclose(names["x"], expected, atol=1e-4)
    print(f"{a.shape[0]} unknowns, at most {np.abs(names['x'] - expected).max():.1e} from SciPy's")


def check_own_kernel(page):
    shutil.copytree(ROOT / "examples/tutorial/kernels", "kernels", dirs_exist_ok=True)
    assert run_block(page, 1)["y"].tolist() == [1 + 2 * i for i in range(1000)]
    print("saxpy.cu ran on a tensor")


if __name__ == "__main__":
    for each in PAGES:
        check_solve(each)
        check_own_kernel(each)
