"""Makes what a wheel needs beyond the sources, in a temporary folder.

That is the stubs and, with the option `programs`, the command and its libraries. TABLECHECK_BIN
may name a finished build to take the command from.
"""

import os
import platform
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from google.api import annotations_pb2
from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def stage_programs(root: Path, folder: Path) -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise RuntimeError("the engine needs Linux on x86-64; client/python installs anywhere")
    # pip's isolated build sets these for its own Python, and they would break any other.
    env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONNOUSERSITE")}

    def run(script: str, *arguments: str | Path) -> None:
        subprocess.run([root / "bazel" / script, *arguments], env=env, check=True)

    if env.get("TABLECHECK_BIN"):
        run("stage-client", folder)
        return
    # A tree with no build may be pip's temporary clone, which nobody would clean up after.
    is_borrowed = not (root / "bazel-bin").exists() and not env.get("TABLECHECK_OUTPUT_BASE")
    try:
        run("run", "build", "//client:tablecheck")
        run("stage-client", folder)
    finally:
        if is_borrowed:
            # This stops Bazel's server too. What was compiled stays in the shared cache.
            subprocess.run([root / "bazel/run", "clean", "--expunge"], env=env, check=False)


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._output = tempfile.TemporaryDirectory()
        # A source distribution carries its own copy of the protos.
        protos = Path(self.root, "proto")
        if not protos.is_dir():
            protos = Path(self.root).resolve().parents[1] / "proto"
        if self.target_name == "sdist":
            if self.config.get("programs"):
                raise RuntimeError("the full package is built only as a wheel; run make wheel")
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

        if self.config.get("programs"):
            stage_programs(Path(self.root), output / "programs")
            build_data["force_include"][str(output / "programs")] = "tablecheck/_programs"
            build_data["pure_python"] = False
            build_data["tag"] = "py3-none-manylinux_2_34_x86_64"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._output.cleanup()
