import cv2
import numpy as np
import pytest

from platewatch.app.stills.characters import read_character_pictures
from platewatch.pipeline.errors import PlatewatchError

SQUARE = np.pad(np.full((12, 8), 255, np.uint8), [(4, 4), (6, 6)])


def write(folder, name, picture=SQUARE):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(".png", picture)[1].tofile(folder / name)


def test_characters_are_named_by_folder_by_file_or_as_a_strip(tmp_path):
    for name in ["A/1.png", "a/photo.PNG", "b_1.png", "B-2.png", "B (3).png", "more/ж.png"]:
        write(tmp_path, name)
    write(tmp_path, "7.png", np.hstack([SQUARE] * 4))
    (tmp_path / "notes.txt").write_text("ignored")
    counts = {c: len(samples) for c, samples in read_character_pictures(tmp_path).items()}
    assert counts == {"A": 2, "B": 3, "Ж": 1, "7": 4}


@pytest.mark.parametrize(
    ("name", "picture", "message"),
    [
        ("IMG_0001.png", SQUARE, "IMG_0001.png: name its character"),
        ("A.png", 0 * SQUARE, "A.png: the picture is blank"),
        ("A.png", np.hstack([SQUARE] * 4)[:, 3:], "A.png: too wide for one character"),
        (".hidden.png", SQUARE, "holds no pictures"),
    ],
)
def test_a_picture_that_cannot_be_used_is_named(tmp_path, name, picture, message):
    write(tmp_path, name, picture)
    with pytest.raises(PlatewatchError, match=message):
        read_character_pictures(tmp_path)
