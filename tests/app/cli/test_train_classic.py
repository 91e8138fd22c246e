from random import Random

import cv2
import numpy as np

from tests.support.cli import json_lines, run_platewatch
from tests.support.plates import plate_picture, scene_with

STROKES = {
    "Ж": [[(0, 0), (4, 6)], [(4, 0), (0, 6)], [(2, 0), (2, 6)]],
    "Ш": [[(0, 0), (0, 6), (4, 6), (4, 0)], [(2, 0), (2, 6)]],
    "Ф": [[(2, 0), (2, 6)], [(0, 1), (4, 1), (4, 4), (0, 4), (0, 1)]],
    "Г": [[(0, 6), (0, 0), (4, 0)]],
    "4": [[(0, 3), (2, 0), (4, 3), (2, 6), (0, 3)]],  # nothing like the 4 that it knows
}


def glyph(character, rng):
    picture = np.full((100, 68, 3), 235, np.uint8)
    for stroke in STROKES[character]:
        points = [(10 + 12 * x + rng.randint(-2, 2), 14 + 12 * y) for x, y in stroke]
        cv2.polylines(picture, [np.array(points)], False, (20, 20, 20), rng.randint(8, 11))
    return picture


def test_a_new_alphabet_is_read_and_the_old_one_still_is(tmp_path):
    rng, models = Random(0), tmp_path / "models"
    for character in STROKES:
        (tmp_path / "samples" / character).mkdir(parents=True)
        for number in range(10):
            picture = glyph(character, rng)
            encoded = cv2.imencode(".png", picture if number % 2 else 255 - picture)[1]
            encoded.tofile(tmp_path / "samples" / character / f"{number}.png")
    row = np.hstack([glyph(character, rng) for character in "ЖФ4ГШ4Ж"])
    new = np.pad(row, [(4, 4), (16, 16), (0, 0)], "edge")
    for name, picture in {"new.png": new, "old.png": plate_picture("AB52CDE")}.items():
        cv2.imwrite(tmp_path / name, scene_with(picture)[0])

    trained = run_platewatch("train", "classic", tmp_path / "samples", "--out", models)
    read = run_platewatch(
        *("read", "--json", "--engine", "classic", tmp_path / "new.png", tmp_path / "old.png"),
        env={"PLATEWATCH_MODEL_DIR": str(models)},
    )

    assert "Learnt 5 characters from 40 samples" in trained.stdout
    assert "Right on 10 other samples: 100.0%" in trained.stdout
    assert [line["plates"][0]["text"] for line in json_lines(read)] == ["ЖФ4ГШ4Ж", "AB52CDE"]


def test_a_bad_sample_gets_one_line_and_no_model(tmp_path):
    (tmp_path / "A.png").write_text("not a picture")
    result = run_platewatch("train", "classic", tmp_path, "--out", tmp_path / "models")
    assert result.returncode == 1
    assert "A.png" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "models").exists()
