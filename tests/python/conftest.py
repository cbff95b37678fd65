"""CTest sets the variables that these read. To run a file by hand, copy its command from `ctest -R python -V -N`."""

import os
from pathlib import Path

import pytest

import accy

pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session")
def bundles():
    return Path(os.environ["ACCY_TEST_BUNDLES"])


@pytest.fixture(scope="session")
def kernels(bundles):
    return accy.load(bundles / "python_kernels.accy")


@pytest.fixture(scope="session")
def echo(kernels):
    return kernels["test.echo"]


@pytest.fixture(scope="session")
def affine_bundle(bundles):
    return accy.load(bundles / "python_affine.accy")


@pytest.fixture(scope="session")
def affine(affine_bundle):
    return affine_bundle["test.affine"]
