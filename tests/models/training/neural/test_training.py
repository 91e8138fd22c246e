import json

import cv2
import numpy as np
import pytest

from platewatch.models.loader import SHIPPED
from platewatch.models.training.neural.photos import load_photos, split_labels
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, rectify
from platewatch.pipeline.neural.inputs import READER_VIEW
from tests.support.cli import json_lines, run_platewatch
from tests.support.plates import plate_picture, scene_with
from tests.support.tiers import need_module


def labelled_folder(folder, texts, size=(320, 240), width_px=120):
    lines = []
    for index, text in enumerate(texts):
        scene, corners = scene_with(plate_picture(text), width_px, size)
        cv2.imwrite(str(folder / f"{index}.jpg"), scene)
        box = Box.around(corners.astype(float))
        plate = {"box": [box.x, box.y, box.width, box.height], "text": text}
        lines.append(json.dumps({"image": f"{index}.jpg", "plates": [plate]}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return folder


def test_no_car_is_in_both_training_and_validation(tmp_path):
    texts = [f"AB{number}CDE" for number in range(20, 50)] * 2
    training, validation = (
        {image.plates[0].text for image in images}
        for images in split_labels([labelled_folder(tmp_path, texts)])
    )
    assert validation
    assert training == set(texts) - validation


def test_a_huge_picture_is_kept_small_with_its_plate_in_place(tmp_path):
    folder = labelled_folder(tmp_path, ["AB12CDE"], (3840, 2160), 900)
    (photo,) = load_photos([image for images in split_labels([folder]) for image in images])
    picture = plate_picture("AB12CDE")
    kept = rectify(photo.image, photo.plates[0].corners, (128, 32))
    original = rectify(picture, Box.of_image(picture).corners, (128, 32))
    assert photo.image.shape[1] <= 960
    assert np.corrcoef(kept.flat, original.flat)[0, 1] > 0.95


def test_a_missing_picture_is_named(tmp_path):
    labelled_folder(tmp_path, ["AB12CDE"]).joinpath("0.jpg").unlink()
    with pytest.raises(PlatewatchError, match=r"0\.jpg"):
        load_photos([image for images in split_labels([tmp_path]) for image in images])


@pytest.mark.services
def test_training_and_recognition_see_a_plate_alike():
    torch = need_module("torch")
    from platewatch.models.training.neural import views

    scene, corners = scene_with(plate_picture("AB12CDE"), degrees=12)
    matrices = views.homographies(READER_VIEW, torch.tensor(corners[None], dtype=torch.float32))
    trained_on = views.look(views.as_floats(torch.from_numpy(scene[None])), READER_VIEW, matrices)
    difference = trained_on[0].permute(1, 2, 0).numpy() - READER_VIEW.of(scene, corners)
    assert np.abs(difference).max() < 5


@pytest.mark.services
def test_an_interrupted_training_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    need_module("torch")
    from platewatch.models.training.neural import loop
    from platewatch.models.training.neural.lessons import Finding
    from platewatch.models.training.neural.patches import patch_sample
    from platewatch.models.training.neural.studio import Studio
    from tests.support.plates import artist

    def run(lesson):
        schedule = loop.Schedule(steps=24, batch_size=4, fresh_per_step=2, peak_rate=1e-3)
        studio, checkpoint = Studio(artist(), []), tmp_path / "checkpoint"
        return loop.train(lesson, lambda rng: patch_sample(studio, rng), schedule, checkpoint, 0)

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    interrupted, resumed = Finding(), Finding()
    assert next(run(interrupted)).step == 20
    assert [progress.step for progress in run(resumed)] == [24]
    assert (resumed.finder.head.weight - interrupted.finder.head.weight).abs().max() < 0.005


@pytest.mark.services
def test_fine_tuning_writes_a_model_folder_that_still_reads(tmp_path):
    need_module("torch")
    folder, out = labelled_folder(tmp_path, ["AB12CDE", "KX65RTV", "LM29PSU"]), tmp_path / "model"
    trained = run_platewatch("train", "neural", folder, "--out", out, "--steps", "3")
    assert (trained.returncode, trained.stderr) == (0, "")
    written = (out / "neural" / "reader.onnx").read_bytes()
    assert written != (SHIPPED / "neural" / "reader.onnx").read_bytes()
    assert b"site-packages" not in written
    (line,) = json_lines(run_platewatch("read", "--json", "--model-dir", out, folder / "1.jpg"))
    assert [plate["text"] for plate in line["plates"]] == ["KX65RTV"]
