"""The Python benchmarks. scripts/bench runs them, and prints the results."""

import argparse
import importlib
import importlib.util
import platform
import warnings
from pathlib import Path

import numpy as np

import accy
import calls
import jobs
from report import Section


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("c_call", help="the library that c_call.c became")
    parser.add_argument("--json", type=Path, required=True, help="the file to add the results to")
    parser.add_argument("--filter", default="")
    options = parser.parse_args()

    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    versions = f"Python {platform.python_version()}, NumPy {np.__version__}"
    versions += f", PyTorch {torch.__version__}" if torch else "; PyTorch is not installed"
    kernels = accy.load(options.bundle)

    section = Section("python calls", versions, options.filter)
    calls.measure(section, kernels, calls.CKernel(options.c_call, options.bundle), torch)
    section.append_to(options.json)

    section = Section("python jobs", versions, options.filter)
    jobs.measure(section, kernels, torch)
    section.append_to(options.json)


if __name__ == "__main__":
    main()
