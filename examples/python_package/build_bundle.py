"""Builds the bundle when the wheel is built."""

import platform
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

import accy


class BuildBundle(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        bundle = Path(self.folder.name, "kernels.accy")
        accy.build(Path(self.root, "kernels.yaml"), output=bundle)
        build_data["force_include"][str(bundle)] = "leaky/kernels.accy"
        # The bundle's CPU code is for one kind of processor.
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"
        build_data["pure_python"] = False
