"""Trains a small network to answer as the teacher does, and writes it as ONNX."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Annotated

import cv2
import numpy as np
import onnx
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional

from platewatch.models.training.pictures import open_picture
from platewatch.models.training.traffic import Scene
from platewatch.models.training.vehicle.lessons import Lesson, Lessons
from platewatch.models.training.vehicle.teacher import (
    Labels,
    Photo,
    drawn_vehicles,
    label,
    real_vehicles,
)
from platewatch.pipeline.labels import read_labelled_images
from platewatch.pipeline.vehicle import (
    ABSENT_BELOW,
    INPUT_SIZE,
    MODEL_FILE,
    Color,
    VehicleClassifier,
    VehicleType,
    VehicleView,
)

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
BATCH = 48
LEARNING_RATE = 1e-3
FEATURES = 960
HINTS = 64
"""The student also learns this many principal components of the teacher's embedding, which say
far more of each picture than three labels do."""
CAR_HANDICAP = 2.0
"""In log-odds. Teacher and student both say "car" when in doubt, since most of the photos are."""
_OUTPUTS = (1, len(Color), len(VehicleType), len(VehicleView), HINTS)

Weights = Mapping[str, Tensor]


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = super().forward(features)  # type: ignore[no-untyped-call]
        return features + change


class _Depthwise(nn.Conv2d):
    """In single precision: on a CPU, its gradient takes ten times as long in bfloat16."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


def _convolution(weights: Weights, name: str, stride: int = 1, relu: bool = True) -> nn.Module:
    """With its batch norm. The checkpoint gives its shape as well as its weights."""
    kernel = weights["conv_stem.weight" if name == "stem" else f"{name}.conv.weight"]
    outputs, inputs, size, _ = kernel.shape
    layer, groups = (_Depthwise, outputs) if inputs == 1 else (nn.Conv2d, 1)
    conv = layer(inputs * groups, outputs, size, stride, size // 2, groups=groups, bias=False)
    conv.load_state_dict({"weight": kernel})
    norm = nn.BatchNorm2d(outputs)
    prefix = next(p for p in (f"{name}.bn.", f"{name}.bn1.", "bn1.") if f"{p}weight" in weights)
    norm.load_state_dict({key: weights[prefix + key] for key in norm.state_dict()})
    return nn.Sequential(conv, norm, nn.ReLU(inplace=True) if relu else nn.Identity())


def _bottleneck(weights: Weights, name: str, stride: int) -> nn.Module:
    parts = {"dw_start": (1, False), "pw_exp": (1, True), "dw_mid": (stride, True),
             "pw_proj": (1, False)}  # fmt: skip
    layers = [
        _convolution(weights, f"{name}.{part}", *options)
        for part, options in parts.items()
        if f"{name}.{part}.conv.weight" in weights
    ]
    return _Residual(*layers) if stride == 1 else nn.Sequential(*layers)


class Student(nn.Module):
    """MobileNetV4-Conv-Small (Qin et al., 2024), with one linear layer for all the answers."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.frozen = nn.Sequential(
            _convolution(weights, "stem", 2),
            *(_convolution(weights, f"blocks.{s}.{i}", 2 - i) for s in (0, 1) for i in (0, 1)),
        ).requires_grad_(False)
        self.body = nn.Sequential(
            *(
                _bottleneck(weights, f"blocks.{stage}.{index}", 1 if index else 2)
                for stage in (2, 3)
                for index in range(6)
            ),
            _convolution(weights, "blocks.4.0"),
        )
        self.head = nn.Sequential(nn.Dropout(0.15), nn.Linear(2 * FEATURES, sum(_OUTPUTS)))

    def logits(self, image: Tensor) -> Sequence[Tensor]:
        """Takes pictures as OpenCV holds them."""
        rgb = image.flip(3).float()
        scaled = (rgb - torch.tensor([123.7, 116.3, 103.5])) / torch.tensor([58.4, 57.1, 57.4])
        features = self.body(self.frozen.eval()(scaled.permute(0, 3, 1, 2)))
        # The cells at the plate tell its own vehicle from one that stands beside it.
        pooled = torch.cat([features.mean((2, 3)), features[:, :, 3:4, 2:4].mean((2, 3))], 1)
        answers: Sequence[Tensor] = self.head(pooled).float().split(_OUTPUTS, 1)
        return answers

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        presence, colors, types, views, _ = self.logits(image)
        handicaps = torch.tensor([CAR_HANDICAP * (kind is VehicleType.CAR) for kind in VehicleType])
        classes = colors, types - handicaps, views
        return presence[:, 0].sigmoid(), *(logits.softmax(1) for logits in classes)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds the training sets.")],
    out: Annotated[Path, typer.Argument(help="A model folder. A stopped run resumes from it.")],
    steps: int = 3200,
) -> None:
    """Label the pictures, train the vehicle network, and score it on held-out pictures."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    cv2.setNumThreads(1)
    (out / MODEL_FILE).parent.mkdir(parents=True, exist_ok=True)
    photos = [*real_vehicles(data), *drawn_vehicles()]
    labels = label(photos, out / "embeddings.npz")
    empty = read_labelled_images(data / "no-plates")
    backdrops = [Photo(picture.path.name, open_picture(picture.path)) for picture in empty]
    backdrops += [Photo(f"street/{index}", Scene().frame(0)) for index in range(15)]

    def rows(held_out: bool) -> list[int]:
        return [row for row, photo in enumerate(photos) if photo.is_held_out == held_out]

    def lessons(held_out: bool) -> Lessons:
        scenery = [photo for photo in backdrops if photo.is_held_out == held_out]
        return Lessons(photos, labels, rows(held_out), scenery)

    torch.manual_seed(0)
    student = Student(load_file(hf_hub_download(PRETRAINED, "model.safetensors")))
    _train(student, lessons(held_out=False), labels, steps, out / "checkpoint.pt")
    _export(student.eval(), out / MODEL_FILE)
    _report_agreement(VehicleClassifier(out), photos, labels, rows(held_out=True))
    _report_presence(student, lessons(held_out=True))


def _train(student: Student, lessons: Lessons, labels: Labels, steps: int, saved: Path) -> None:
    student.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    learning = [*student.body.parameters(), *student.head.parameters()]
    optimiser, done = torch.optim.AdamW(learning, weight_decay=0.05, fused=True), 0
    if saved.exists():
        state = torch.load(saved, weights_only=True)
        student.load_state_dict(state["student"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["done"]
    centred = labels.embeddings - labels.embeddings.mean(axis=0)
    hints = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -HINTS:]
    for step in range(done + 1, steps + 1):
        rate = LEARNING_RATE * min(step / 50, (1 + math.cos(math.pi * step / steps)) / 2)
        optimiser.param_groups[0]["lr"] = rate
        rng = Random(step)
        loss = _loss(student, [lessons.draw(rng) for _ in range(BATCH)], labels, hints)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(learning, 5)
        optimiser.step()
        if step % 100 == 0 or step == steps:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", flush=True)
            state = {"student": student.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "done": step}, partial := saved.with_suffix(".partial"))
            partial.replace(saved)


def _loss(student: Student, batch: list[Lesson], labels: Labels, hints: np.ndarray) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        presence, colors, types, views, hinted = student.logits(_images(batch))
    is_vehicle = torch.tensor([lesson.photo is not None for lesson in batch])
    rows = [lesson.photo for lesson in batch if lesson.photo is not None]
    paints = torch.tensor(np.stack([lesson.colors for lesson in batch]))
    likeness = functional.cosine_similarity(hinted[is_vehicle], torch.tensor(hints[rows]))
    return (
        1.5 * functional.binary_cross_entropy_with_logits(presence[:, 0], is_vehicle.float())
        + 1.5 * functional.cross_entropy(colors, paints.float())
        + functional.cross_entropy(types[is_vehicle], torch.tensor(labels.types[rows]).float())
        + functional.cross_entropy(views[is_vehicle], torch.tensor(labels.views[rows]).float())
        + 4 * (1 - likeness.mean())
    )


def _images(batch: list[Lesson]) -> Tensor:
    return torch.from_numpy(np.stack([lesson.image for lesson in batch]))


def _export(student: Student, path: Path) -> None:
    """Large weights are stored in half precision. ONNX Runtime widens them once, on loading."""
    example = torch.zeros((1, *INPUT_SIZE[::-1], 3), dtype=torch.uint8)
    names = ["presence", "color", "type", "view"]
    program = torch.onnx.export(
        student, (example,), output_names=names, opset_version=18, verbose=False
    )
    assert program is not None
    graph = (model := program.model_proto).graph
    for node in graph.node:
        del node.metadata_props[:]  # stack traces, with the trainer's paths
    for tensor in graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 1000:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
    onnx.save(model, path)


def _report_agreement(
    classifier: VehicleClassifier, photos: list[Photo], labels: Labels, rows: list[int]
) -> None:
    guesses = {r: classifier.classify(photos[r].image, photos[r].plates[0].corners) for r in rows}
    print(f"{sum(g.is_absent for g in guesses.values())} of {len(rows)} held-out vehicles denied")
    for field, kind, chances in (
        ("color", Color, labels.colors),
        ("type", VehicleType, labels.types),
        ("view", VehicleView, labels.views),
    ):
        agreed = [
            getattr(guess.vehicle, field) == list(kind)[chances[row].argmax()]
            for row, guess in guesses.items()
            if chances[row].max() > 0.8
        ]
        print(f"{field}: agrees on {np.mean(agreed):.1%} of {len(agreed)} sure labels")


@torch.inference_mode()
def _report_presence(student: Student, lessons: Lessons) -> None:
    rng = Random(0)
    for name, draw in (("degraded vehicles", lessons.vehicle), ("signs", lessons.sign)):
        batches = (_images([draw(rng) for _ in range(50)]) for _ in range(20))
        chances = torch.cat([student(images)[0] for images in batches])
        print(f"{int((chances < ABSENT_BELOW).sum())} of {len(chances)} {name} denied")


if __name__ == "__main__":
    typer.run(main)
