"""accy.build, the program, and what the docs and the example package do with them."""

import importlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import hatchling.build
import numpy as np
import pytest

import accy
import pages
from pages import ROOT
from support import ARGUMENT_TYPE, USAGE, refuses

QUICK = {"architectures": "cpu", "options": ["--cpu-levels=baseline"]}
MANIFEST = {"families": "a folder", "instances": [{"family": "test.rows"}]}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def source():
    return shutil.copytree(ROOT / "tests/python/families/rows", Path("a folder")) / "rows.cu"


def sum_of_ones(kernels):
    return kernels["test.rows"](table=np.ones((1, 3), "float32"))[0, 0]


def test_a_changed_source_is_built_again(source, capfd):
    first = accy.build(MANIFEST, **QUICK)
    source.write_text(source.read_text().replace("T sum = 0", "T sum = 10"))
    assert (sum_of_ones(accy.build(MANIFEST, **QUICK)), sum_of_ones(first)) == (13, 3)
    assert capfd.readouterr() == ("", "")
    assert [it.name for it in Path().iterdir()] == ["a folder"]


def test_includes_and_defines(source):
    Path("headers").mkdir()
    Path("headers/start.h").write_text("#define START (ON ? TERMS : 0)\n")
    source.write_text('#include "start.h"\n' + source.read_text().replace("T sum = 0", "T sum = START"))
    assert sum_of_ones(accy.build(MANIFEST, includes="headers", defines={"ON": True, "TERMS": "4 + 6"}, **QUICK)) == 13


@pytest.mark.usefixtures("source")
def test_a_file_and_an_output():
    Path("-kernels.yaml").write_text("families: a folder\ninstances: [{family: test.rows}]")
    assert sum_of_ones(accy.build("-kernels.yaml", output="-kept.accy", **QUICK)) == 3
    assert sum_of_ones(accy.load("-kept.accy")) == 3


def test_failures_have_the_program_s_words(source):
    with refuses(USAGE, r"^manifest.json:\d+:\d+: unknown family 'test.row'"):
        accy.build({**MANIFEST, "instances": [{"family": "test.row"}]}, **QUICK)
    with refuses(USAGE, "nothing.yaml"):
        accy.build("nothing.yaml")
    source.write_text("nonsense")
    with refuses(USAGE, r"rows\.cu"):
        accy.build(MANIFEST, **QUICK)


def test_a_wrong_type_is_named_though_no_entry_is_the_default():
    instances = [{"family": "reduce.reduce", "dtype": dtype} for dtype in ("f64", "i64")]
    reduce = accy.build({"instances": instances}, **QUICK)["reduce.reduce"]
    with refuses(ARGUMENT_TYPE, "'data'.*f32"):
        reduce(data=np.ones(3, "float32"))


@pytest.mark.usefixtures("source")
def test_numpy_s_values_in_a_manifest():
    instance = {"family": "test.rows", "dtype": np.dtype("float32"), "scaled": np.False_}
    assert sum_of_ones(accy.build({**MANIFEST, "instances": [instance]}, **QUICK)) == 3
    with refuses(USAGE, r"'instances\[0\].dtype' must be a string, .* but is dtype"):
        accy.build({"instances": [{"family": "test.rows", "scaled": np.int64(1), "dtype": np.dtype(">f4")}]})


def test_the_command():
    def run(*words):
        return subprocess.run([sys.executable, "-m", "accy", *words], capture_output=True, text=True, check=False)

    assert accy.__version__ in run("--version").stdout
    assert run("nonsense").returncode == 2


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
class TestPages:
    def test_solve(self, page):
        pages.check_solve(page)

    def test_own_kernel(self, page):
        pytest.importorskip("torch")
        pages.check_own_kernel(page)


def test_the_example_package(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "examples/python_package")
    wheel = hatchling.build.build_wheel(tmp_path)
    assert wheel.startswith("leaky-1.0-py3-none-linux_")
    with zipfile.ZipFile(tmp_path / wheel) as archive:
        archive.extractall(tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    leaky = importlib.import_module("leaky")
    assert leaky.relu(np.array([[-4.0, 3.0]]), 0.5).tolist() == [[-2, 3]]

    if importlib.util.find_spec("torch"):
        importlib.import_module("leaky.ops")
        torch = importlib.import_module("torch")
        assert torch.ops.leaky.relu.new(torch.tensor([-4.0, 3.0]), slope=0.5).tolist() == [-2, 3]
