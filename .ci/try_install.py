"""Runs an installed Platewatch's main job. Start it with that installation's Python."""

import json
import re
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path
from urllib.request import urlopen

import cv2
from websockets.sync.client import connect

import platewatch
from platewatch.models.training.traffic import Scene, drive_by, still, write_clip

PLATE = "AB12CDE"
COMMAND = Path(sys.executable).with_name("platewatch")


def try_reading(folder):
    cv2.imwrite(folder / "car.jpg", still(PLATE))
    for engine in ("neural", "classic"):
        command = [COMMAND, "read", "--json", "--engine", engine, folder / "car.jpg"]
        assert json.loads(subprocess.check_output(command))["plates"][0]["text"] == PLATE


def try_the_library(folder):
    """In a project that has its own `app`, `models` and `pipeline`."""
    for name in ("app", "models", "pipeline"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('not ours to import')")
    write_clip(folder / "drive.avi", Scene([drive_by(PLATE, start_s=0)]), 4)
    program = """
import platewatch
reader = platewatch.Reader(regions=["gb"])
print(reader.read("car.jpg", vehicle=True)[0].text)
for event in reader.watch("drive.avi"):
    print(event.type, event.plate.text)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)
    assert printed.split() == [PLATE, "seen", PLATE, "left", PLATE]
    installed = {file.parts[0] for file in files("platewatch") if "dist-info" not in str(file)}
    assert installed - {".."} == {"platewatch"}


def try_serving(folder):
    clip = write_clip(folder / "gate.avi", Scene([drive_by(PLATE, start_s=0, stop_s=3)]), 7)
    command = [COMMAND, "serve", clip, "--port", "0", "--data-dir", folder / "data"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            try_the_api(announced_address(service))
        finally:
            service.terminate()


def announced_address(service):
    for line in service.stderr:
        print(line, end="")
        if announced := re.search(r"Listening on http://([\d.:]+)", line):
            return announced[1]
    sys.exit("the service did not start")


def try_the_api(address):
    with connect(f"ws://{address}/v1/plates/live?after=0") as websocket:
        assert json.loads(websocket.recv(timeout=120))["plate"]["text"] == PLATE
    assert json.load(urlopen(f"http://{address}/v1/plates"))["items"][0]["text"] == PLATE
    page = urlopen(f"http://{address}/").read().decode()
    assets = re.findall(r'(?:src|href)="/?(assets/[^"]+)"', page)
    assert assets
    assert all(urlopen(f"http://{address}/{asset}").read() for asset in assets)


if __name__ == "__main__":
    assert "site-packages" in platewatch.__file__, "this is the checkout, not an installation"
    with tempfile.TemporaryDirectory() as scratch:
        try_reading(Path(scratch))
        try_the_library(Path(scratch))
        try_serving(Path(scratch))
    print("The installation reads, serves and shows its dashboard.")
