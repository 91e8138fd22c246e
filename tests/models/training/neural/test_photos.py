import numpy as np
import pytest

from platewatch.models.training.neural.dataset import RealPictures
from platewatch.models.training.neural.photos import load_pictures, split_labels
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, rectify
from platewatch.pipeline.labels import read_labelled_images
from tests.models.training.neural.folders import labelled_folder
from tests.support.plates import plate_picture, recognizer


def test_no_car_is_in_both_training_and_validation(tmp_path):
    texts = [f"AB{number}CDE" for number in range(20, 50)] * 2
    training, validation = (
        {image.plates[0].text for image in images}
        for images in split_labels([labelled_folder(tmp_path, texts)])
    )
    assert validation
    assert training == set(texts) - validation


def test_a_huge_picture_is_packed_small_with_its_plate_in_place(tmp_path):
    folder = labelled_folder(tmp_path, ["AB12CDE"], (3840, 2160), 900)
    load_pictures(read_labelled_images(folder), recognizer().engine).save(tmp_path / "packed")
    packed, picture = RealPictures.load(tmp_path / "packed"), plate_picture("AB12CDE")
    original = rectify(picture, Box.of_image(picture).corners, (32, 8))
    for (photo,) in (packed.scenes, packed.plates):
        kept = rectify(photo.image, photo.plates[0].corners, (32, 8))
        assert photo.image.shape[1] <= 960
        assert photo.plates[0].text == "AB12CDE"
        assert np.corrcoef(kept.flat, original.flat)[0, 1] > 0.8


def test_a_missing_picture_is_named(tmp_path):
    labelled_folder(tmp_path, ["AB12CDE"]).joinpath("0.jpg").unlink()
    with pytest.raises(PlatewatchError, match=r"0\.jpg"):
        load_pictures(read_labelled_images(tmp_path), recognizer().engine)
