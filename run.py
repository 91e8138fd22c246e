#!/usr/bin/env python3
"""Sets up .venv in this checkout when needed, then runs Platewatch or its tests from it.

python3 run.py demo
python3 run.py serve rtsp://user:password@camera/stream
python3 run.py test [PYTEST OPTIONS]
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "constraints.txt"


def install(requirement):
    """Does nothing if this requirement is installed and the dependencies have not changed since."""
    recipe = f"{ROOT} {requirement}".encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(recipe + PINS.read_bytes()).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {VENV}. This takes a minute or two, once.", file=sys.stderr)
    if not PYTHON.with_stem("pip").exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    options = ["--constraint", PINS.name, "--editable", requirement]
    subprocess.run([*pip, *options], cwd=ROOT, stdout=sys.stderr, check=True)
    for package in ("app", "models", "pipeline", "platewatch"):  # as pip does, for a quick start
        compileall.compile_dir(ROOT / package, quiet=1)
    stamp.touch()


def become(*command):
    """Signals and the exit status then belong to the command itself."""
    if os.name == "nt":  # Windows has no exec
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this script)
        sys.exit("error: Platewatch needs Python 3.11 or later")
    if arguments[:1] == ["test"]:
        install(".[test]")
        os.chdir(ROOT)
        become(PYTHON, "-m", "pytest", *arguments[1:])
    else:
        install(".")
        become(PYTHON.with_stem("platewatch"), *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError:
        sys.exit("error: could not install. It needs network access and Python's venv module.")
