"""What a test needs beyond Python. Without it the test is skipped, except in CI, where it fails."""

import importlib
import os
import shutil
from pathlib import Path

import pytest


def need_program(name, *other_folders):
    """The path of a program that is on PATH, or else in one of `other_folders`."""
    folders = os.pathsep.join([os.environ.get("PATH", ""), *map(str, other_folders)])
    return shutil.which(name, path=folders) or pytest.skip(f"needs the program {name}")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        pytest.skip(f"needs the package {name}", allow_module_level=True)


def need_real_data():
    folder = os.environ.get("PLATEWATCH_TEST_DATA")
    return Path(folder).resolve() if folder else pytest.skip("needs PLATEWATCH_TEST_DATA")
