"""The trainer of the shipped models, at a size that takes seconds."""

import json
from random import Random

import cv2

from platewatch.models.training.classic import characters, shipped
from platewatch.pipeline.classic.engine import load_classic_engine
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.recognizer import Recognizer
from tests.support.plates import artist, scene_with


def test_models_trained_from_nothing_read_new_plates(tmp_path, monkeypatch):
    sizes = {"STAGED_SCENES": 40, "DRAWN_PLATES": 250, "TRIAL_PLATES": 50, "STROKE_FACES": 1}
    for name, size in (sizes | {"FIRST_VECTORS": 200, "VECTORS": 300}).items():
        monkeypatch.setattr(shipped, name, size)
    monkeypatch.setattr(characters, "SEARCHED_SAMPLES", 300)
    scenes = [scene(seed) for seed in range(70)]
    with (tmp_path / "labels.jsonl").open("w") as labels:
        for number, (image, box, text) in enumerate(scenes[:60]):
            cv2.imwrite(tmp_path / f"{number}.png", image)
            plate = {"box": [box.x, box.y, box.width, box.height], "text": text}
            print(json.dumps({"image": f"{number}.png", "plates": [plate]}), file=labels)

    shipped.main([tmp_path], out=tmp_path / "models", fonts=[])

    assert len(list(tmp_path.glob("models/classic/*.npz"))) == 3
    recognizer = Recognizer(load_classic_engine(tmp_path / "models"), Decoder(["gb"]), 0)
    right = [
        text in [p.text for p in recognizer.recognize(image)] for image, _, text in scenes[60:]
    ]
    assert sum(right) >= 7


def scene(seed):
    rng = Random(seed)
    plate = artist().draw(rng, "gb")
    image, corners = scene_with(plate.image, rng.uniform(100, 170), (320, 200))
    return image, Box.around(corners), plate.text
