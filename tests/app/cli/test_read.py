import cv2
import pytest

from platewatch.models.training.traffic import Scene, parked, still
from platewatch.pipeline.geometry import rectify
from tests.support.cli import json_lines, run_platewatch


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name, text in {"monday/car.jpg": "AB12CDE", "tuesday/car.jpg": "LK70XPT"}.items():
        (folder / name).parent.mkdir()
        cv2.imwrite(folder / name, still(text))
    return folder


def test_a_bad_file_gets_one_line_and_the_others_are_still_read(photos, tmp_path):
    (tmp_path / "cut.jpg").write_bytes((photos / "monday/car.jpg").read_bytes()[:5000])
    result = run_platewatch(
        "read",
        "--json",
        tmp_path / "cut.jpg",
        photos,
        tmp_path / "gone.png",
        "rtsp://me:marker@127.0.0.1/a",
    )
    first, second = json_lines(result)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 3)
    assert "marker" not in result.stderr
    assert "cut.jpg: the picture is truncated" in result.stderr
    assert first["source"] == str(photos / "monday/car.jpg")
    assert [line["plates"][0]["text"] for line in (first, second)] == ["AB12CDE", "LK70XPT"]
    assert set(first["plates"][0]) == {
        "display_text",
        "vehicle",
        "text",
        "confidence",
        "region",
        "box",
        "corners",
        "candidates",
    }


def test_a_table_is_printed_and_pictures_of_one_name_are_all_saved(photos, tmp_path):
    options = ["--engine", "classic", "--annotate", tmp_path, "--stages", tmp_path]
    result = run_platewatch("read", photos, *options)
    assert result.returncode == 0
    assert result.stdout.splitlines()[1].split()[1] == "AB12CDE"
    for day in ("monday", "tuesday"):
        marked = cv2.imread(tmp_path / day / "car.jpg.plates.jpg")
        assert cv2.absdiff(marked, cv2.imread(photos / day / "car.jpg")).max() > 100
        assert len(list((tmp_path / day).glob("car.jpg.*.png"))) >= 4


def test_a_crop_is_read_whatever_the_console_and_without_the_heavy_libraries(tmp_path):
    scene = Scene([parked("AB12CDE")])
    [(_, corners)] = scene.plates(0)
    path = tmp_path / "车牌.png"
    path.write_bytes(cv2.imencode(".png", rectify(scene.frame(0), corners, (208, 44)))[1])
    env = {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    result = run_platewatch("read", "--crop", "--json", path, env=env)
    [line] = json_lines(result)
    assert (line["source"], line["plates"][0]["text"]) == (str(path), "AB12CDE")
    assert not imported(result) & {"fastapi", "scipy", "sklearn", "sqlalchemy", "torch"}


def test_help_lists_every_command_without_loading_numpy():
    result = run_platewatch("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    for command in ("serve", "demo", "read", "scan", "evaluate", "check", "train", "backup"):
        assert command in result.stdout
    assert "numpy" not in imported(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--region", "atlantis"], "unknown region"),
        (["--model-dir", "gone"], "no such model folder"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(photos, options, cause):
    result = run_platewatch("read", photos, *options)
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert cause in line


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
