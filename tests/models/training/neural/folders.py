"""Labelled folders of generated scenes."""

import json

import cv2

from platewatch.pipeline.geometry import Box
from tests.support.plates import plate_picture, scene_with


def labelled_folder(folder, texts, size=(320, 240), width_px=120, label=str):
    """`label` turns the text that is drawn into the one that is labelled."""
    lines = []
    for index, text in enumerate(texts):
        scene, corners = scene_with(plate_picture(text), width_px, size)
        cv2.imwrite(str(folder / f"{index}.jpg"), scene)
        box = Box.around(corners.astype(float))
        plate = {"box": [box.x, box.y, box.width, box.height], "text": label(text)}
        lines.append(json.dumps({"image": f"{index}.jpg", "plates": [plate]}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return folder
