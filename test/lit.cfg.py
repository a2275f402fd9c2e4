"""Runs the `RUN:` lines of every `.mlir` file here. Use `./dev lit [path]`."""

import os
from pathlib import Path
from typing import Any

import lit.formats

# lit provides both when it runs this file.
config: Any = globals()["config"]
params: dict[str, str] = globals()["lit_config"].params

tests = Path(__file__).resolve().parent
target = Path(params.get("target", tests.parent / "target"))
llvm = Path(params.get("llvm", "/usr/lib/llvm-22"))

config.name = "DXIR"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(target / "lit")
config.environment["PATH"] = os.pathsep.join(
    [str(target / "debug"), str(llvm / "bin"), config.environment["PATH"]]
)
