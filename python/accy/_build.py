"""Runs `accy build`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from accy import _core
from accy._bundle import AnyPath, Bundle, c_string, load
from accy._error import USAGE, Error
from accy._values import as_setting

# Beside the extension, which an editable install keeps apart from this file.
PROGRAM = Path(str(_core.__file__)).parent / "bin" / "accy"


def build(
    manifest: AnyPath | Mapping[str, Any],
    *,
    architectures: str | Sequence[str] = (),
    includes: AnyPath | Sequence[AnyPath] = (),
    defines: Mapping[str, str | int | float] | None = None,
    output: AnyPath | None = None,
    options: Sequence[str] = (),
) -> Bundle:
    """Builds a manifest, and loads the bundle. Only what has changed since any earlier build is compiled.

    `manifest` is a file, or a dict with the same keys, whose paths start from the working folder.
    `architectures` replace the manifest's. `includes` and `defines` are header folders and macros for your own
    families. `output` keeps the bundle. `options` are more words for `accy build`.
    """
    with tempfile.TemporaryDirectory(prefix="accy-") as folder:
        source = write_manifest(manifest, folder) if isinstance(manifest, Mapping) else manifest
        bundle = os.fspath(Path(folder, "kernels.accy") if output is None else output)
        words = [f"--arch={name}" for name in as_list(architectures)]
        for include in as_list(includes):
            words += ["-I", str(Path(include).absolute())]
        for name, value in (defines or {}).items():
            is_bool = isinstance(as_setting(value), bool)
            words += ["-D", f"{name}={int(value) if is_bool else value}"]
        command = [os.fspath(PROGRAM), "build", *words, *as_list(options), "-o", bundle, "--", os.fspath(source)]
        result = subprocess.run(
            list(map(c_string, command)), stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
        )
        messages = result.stderr.replace(folder + os.sep, "")
        if result.returncode != 0:
            raise Error(
                USAGE,
                messages.strip().removeprefix("accy: ") or f"accy build ended with the status {result.returncode}",
            )
        # The last line only names the bundle. Before it come the compilers' warnings.
        sys.stderr.writelines(messages.splitlines(keepends=True)[:-1])
        # An open bundle outlives its file.
        return load(bundle)


def as_list(values: Any) -> list[Any]:
    """A lone value counts as a list of one, as it does in a manifest."""
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def as_json(value: object, key: str = "") -> object:
    """`key` says where in the manifest the value is."""
    value = os.fspath(value) if isinstance(value, os.PathLike) else as_setting(value)
    if isinstance(value, Mapping):
        return {str(name): as_json(it, f"{key}.{name}".lstrip(".")) for name, it in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(it, f"{key}[{index}]") for index, it in enumerate(value)]
    if isinstance(value, str) and "\0" in value:
        raise Error(USAGE, f"the manifest's '{key}' has a NUL character")
    if value is None or isinstance(value, str | int | float):
        return value
    raise Error(USAGE, f"the manifest's '{key}' must be a string, number, boolean, list or dict, but is {value!r}")


def write_manifest(manifest: Mapping[str, Any], folder: str) -> Path:
    paths = {
        key: [Path(it).absolute() for it in as_list(manifest[key])]
        for key in ("families", "include")
        if key in manifest
    }
    file = Path(folder, "manifest.json")
    file.write_text(json.dumps(as_json({**manifest, **paths}), indent=1, ensure_ascii=False), "utf-8")
    return file
