import json
from dataclasses import astuple

import cv2

from platewatch.models.training.traffic import Scene, drive_by, parked, write_clip
from platewatch.pipeline.geometry import Box
from tests.support.cli import json_lines, run_platewatch


def write_labels(folder, *lines):
    (folder / "labels.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def labelled_photos(folder):
    """One right label, one wrong, and one whose picture is missing."""
    folder.mkdir()
    scene = Scene([parked("AB12CDE")])
    cv2.imwrite(folder / "car.jpg", scene.frame(0))
    box = astuple(Box.around(scene.plates(0)[0][1]))
    labels = [("car.jpg", "ab-12 cde"), ("car.jpg", "XY99ZZZ"), ("gone.jpg", "AB12CDE")]
    write_labels(folder, *({"image": n, "plates": [{"box": box, "text": t}]} for n, t in labels))
    return folder


def test_images_and_video_are_each_scored_as_what_they_are(tmp_path):
    labelled_photos(tmp_path / "photos")
    (tmp_path / "video").mkdir()
    write_clip(tmp_path / "video/car.avi", Scene([drive_by("LK70XPT", start_s=0)]), 4, fps=10)
    write_labels(
        tmp_path / "video", {"clip": "car.avi", "region": "gb", "passes": [{"text": "LK70XPT"}]}
    )
    result = run_platewatch("evaluate", "--json", tmp_path)
    photos, video = json_lines(result)
    assert (photos["labelled"], photos["right"], photos["found"], photos["wrong_reads"]) == (
        3,
        1,
        2,
        1,
    )
    assert (video["accuracy"], video["repeats"], video["misses"]) == (1, 0, [])
    assert result.returncode == 1
    assert "gone.jpg: No such file" in result.stderr


def test_the_table_lists_the_misses_and_a_bad_folder_stops_no_other(tmp_path):
    (tmp_path / "bad").mkdir()
    write_labels(tmp_path / "bad", {"image": "a.jpg", "plates": []}, {"image": "b.jpg"})
    result = run_platewatch("evaluate", tmp_path / "bad", labelled_photos(tmp_path / "photos"))
    rows = [line.split() for line in result.stdout.splitlines()]
    assert rows[1][1:3] == ["XY99ZZZ", "AB12CDE"]
    assert rows[-1][1:3] == ["3", "33.3%"]
    assert "labels.jsonl, line 2: plates" in result.stderr
