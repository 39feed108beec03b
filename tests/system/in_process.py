"""The Python package of this checkout, on the library of the build under test."""

import importlib
import os
import sys

from harness import BACKEND, BUILD, ROOT

PACKAGE = ROOT / "client" / "python"
ON_BACKEND = {"backend": BACKEND}

sys.path.insert(0, str(PACKAGE))
os.environ["PATH"] = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
gpuvision = importlib.import_module("gpuvision")
