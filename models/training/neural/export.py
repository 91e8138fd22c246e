"""Writes a network as ONNX, with its weights in 8-bit integers."""

import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
import torch
from onnx.numpy_helper import from_array, to_array
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantType,
    quantize_dynamic,
    quantize_static,
)
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from torch import Tensor, nn
from torch.utils.data import default_collate

from platewatch.models.training.neural.augment import as_floats, look
from platewatch.models.training.neural.closeups import CloseUps
from platewatch.models.training.neural.materials import Materials
from platewatch.models.training.neural.networks import FinderNetwork, Network
from platewatch.models.training.neural.patches import patch_sample
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.neural.inputs import PAD_TO_PX, READER_VIEW, REFINER_VIEW

CALIBRATION_SAMPLES = 96
_QUANTISED = ["Conv", "Relu", "Add", "Resize"]


class _AsShipped(nn.Module):
    """Takes pictures as OpenCV holds them, and gives probabilities."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.shipped(as_floats(image)).values())


class _Examples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Sequence[Image]) -> None:
        self._feeds = ({"image": image[None]} for image in images)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def export_networks(networks: Mapping[str, Network], materials: Materials, folder: Path) -> None:
    """A service that starts meanwhile finds each old file or its new one, never half of one."""
    examples = _typical_inputs(materials)
    for name, network in networks.items():
        export(network, examples[name], folder / f"{name}.partial")
    for name in networks:
        (folder / f"{name}.partial").replace(folder / f"{name}.onnx")


def _typical_inputs(materials: Materials) -> dict[str, list[Image]]:
    rng, close_up = Random(0), CloseUps(materials, alphabet="")
    torch.manual_seed(0)
    patches = default_collate([patch_sample(materials, rng) for _ in range(CALIBRATION_SAMPLES)])
    plates = default_collate([close_up(rng) for _ in range(CALIBRATION_SAMPLES)])
    shots = as_floats(plates["image"])
    inputs = {
        "finder": as_floats(patches["image"]),
        "refiner": look(shots, REFINER_VIEW, plates["corners"], plates["frame"]),
        "reader": look(shots, READER_VIEW, plates["corners"], plates["frame"]),
    }
    pixels = {
        name: images.permute(0, 2, 3, 1).byte().contiguous() for name, images in inputs.items()
    }
    return {name: list(images.numpy()) for name, images in pixels.items()}


def export(network: Network, examples: Sequence[Image], path: Path) -> None:
    """`examples` are typical inputs: they set the range of each layer's integers."""
    # The exporter remarks on PyTorch's own internals and on torchvision, which we do not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        model = _trace(network, examples[0])
    add_pre_process_metadata(model)  # the exporter has folded constants and inferred shapes
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, exact := Path(folder, "exact.onnx"))
        # The dense layers' inputs vary too much for a fixed range.
        dense = Path(folder, "dense.onnx")
        quantize_dynamic(exact, dense, ["MatMul"], per_channel=True, reduce_range=True)
        quantize_static(
            dense,
            path,
            _Examples(examples),
            nodes_to_quantize=_convolutional_nodes(model),
            op_types_to_quantize=_QUANTISED,
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on CPUs without VNNI
            extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": _pixel_range(model)},
        )
    model = onnx.load(path, "protobuf")
    if isinstance(network, FinderNetwork):
        _take_pixels_as_they_are(model)
    onnx.save(model, path, "protobuf")


def _trace(network: Network, example: Image) -> onnx.ModelProto:
    any_size = {axis: PAD_TO_PX * torch.export.Dim(name) for axis, name in ((1, "h"), (2, "w"))}
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    image = torch.from_numpy(example[None])
    program = torch.onnx.export(
        _AsShipped(network).eval(),
        (image,),
        output_names=list(network.shipped(as_floats(image))),
        dynamic_shapes=[any_size] if isinstance(network, FinderNetwork) else None,
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the trainer's paths
    if network.alphabet:
        onnx.helper.set_model_props(model, {"alphabet": network.alphabet})
    return model


def _pixel_range(model: onnx.ModelProto) -> dict[str, list[dict[str, np.float32]]]:
    """Pixels keep all of their range: the examples' average would clip a white plate."""
    pixels = next(node.output[0] for node in model.graph.node if node.op_type == "Cast")
    return {pixels: [{"rmin": np.float32(0), "rmax": np.float32(255)}]}


def _take_pixels_as_they_are(model: onnx.ModelProto) -> None:
    """Saves a quarter of the finder's time.

    Pixels are 8-bit integers already, and need not go to floats and back. And the first layer is
    faster if four pixels in a row count as one with twelve colours.
    """
    graph = model.graph
    turn, cast, first = (
        next(node for node in graph.node if node.op_type == kind)
        for kind in ("Transpose", "Cast", "Conv")
    )
    quantise = next(node for node in graph.node if cast.output[0] in node.input)
    next(node for node in graph.node if quantise.output[0] in node.input).input[0] = turn.output[0]
    graph.node.remove(cast)
    graph.node.remove(quantise)

    name = next(node.input[0] for node in graph.node if first.input[1] in node.output)
    stored = next(tensor for tensor in graph.initializer if tensor.name == name)
    kernel = to_array(stored).transpose(0, 3, 1, 2)
    stored.CopyFrom(from_array(kernel.reshape(len(kernel), 12, 4, 1), name))
    for attribute in first.attribute:
        if attribute.name in ("strides", "kernel_shape"):
            attribute.ints[:] = [4, 1]
    graph.initializer.append(from_array(np.array([0, 0, -1, 12]), "by_fours"))
    graph.node.insert(0, onnx.helper.make_node("Reshape", ["image", "by_fours"], ["fours"]))
    turn.input[0] = "fours"
    del graph.value_info[:]


def _convolutional_nodes(model: onnx.ModelProto) -> list[str]:
    """The stack of convolutions. The last keeps its precision, for what follows."""
    nodes = list(model.graph.node)
    first, *_, last = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
    return [node.name for node in nodes[first:last] if node.op_type in _QUANTISED]
