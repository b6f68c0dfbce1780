"""Generates the stubs while the package is built, in a temporary folder."""

import os
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from google.api import annotations_pb2
from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._output = tempfile.TemporaryDirectory()
        # A source distribution carries its own copy of the protos.
        protos = Path(self.root, "proto")
        if not protos.is_dir():
            protos = Path(self.root).resolve().parents[1] / "proto"
        if self.target_name == "sdist":
            build_data["force_include"][str(protos / "tablecheck")] = "proto/tablecheck"
            return
        if version == "editable":
            raise RuntimeError("the stubs exist only in a built wheel; install without --editable")

        output = Path(self._output.name)
        # mypy-protobuf's plugins are scripts, which an isolated build may leave off PATH.
        os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
        arguments = [
            "protoc",
            f"-I{protos}",
            f"-I{files('grpc_tools') / '_proto'}",
            f"-I{Path(annotations_pb2.__file__).parents[2]}",
            *(f"--{kind}_out={output}" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")),
            *(str(path) for path in sorted(protos.glob("tablecheck/v1/*.proto"))),
        ]
        if protoc.main(arguments) != 0:
            raise RuntimeError(f"protoc failed on {protos}")
        (output / "tablecheck/v1/__init__.py").touch()
        build_data["force_include"][str(output / "tablecheck/v1")] = "tablecheck/v1"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._output.cleanup()
