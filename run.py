#!/usr/bin/env python3
"""Sets up .venv in this checkout when needed, then runs Platewatch or its tests from it.

python3 run.py demo
python3 run.py serve rtsp://user:password@camera/stream
python3 run.py test [PYTEST OPTIONS]
"""

import compileall
import hashlib
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "constraints.txt"
SUPPORTED = (
    "CPython 3.11 to 3.14, on Linux with glibc (x86-64 or arm64), macOS on Apple silicon "
    "or 64-bit Windows"
)


def why_install_failed():
    """ONNX Runtime and OpenCV come only as wheels, so other systems can't have them."""
    system, machine = platform.system(), platform.machine().lower()
    is_musl = system == "Linux" and platform.libc_ver()[0] != "glibc"
    machines = ("arm64",) if system == "Darwin" else ("x86_64", "amd64", "aarch64", "arm64")
    python = platform.python_implementation(), *sys.version_info[:2]
    is_known_python = ("CPython", 3, 11) <= python <= ("CPython", 3, 14)
    if is_known_python and machine in machines and sys.maxsize > 2**32 and not is_musl:
        return "It needs network access and Python's venv module."
    this = "{} {}.{} on {} {}".format(*python, "musl Linux" if is_musl else system, machine)
    return f"Its libraries are built for {SUPPORTED}, and this is {this}."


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
        at_once = ["--numprocesses=3", "--dist=loadfile"]  # many tests wait on streams in real time
        become(PYTHON, "-m", "pytest", *at_once, *arguments[1:])
    else:
        install(".")
        become(PYTHON.with_stem("platewatch"), *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError:
        sys.exit(f"error: could not install. {why_install_failed()}")
