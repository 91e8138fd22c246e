"""Writes a network as ONNX, with its weights in 8-bit integers."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantType,
    quantize_dynamic,
    quantize_static,
)
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from torch import Tensor, nn

from platewatch.models.training.neural.networks import FinderNetwork, Network
from platewatch.models.training.neural.views import as_floats
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.neural.inputs import PAD_TO_PX

_QUANTISED = ["Conv", "Relu", "Add", "Resize"]


class _AsShipped(nn.Module):
    """Takes pictures as OpenCV holds them, and gives probabilities."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.as_chances(*self.network(as_floats(image)))


class _Examples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Sequence[Image]) -> None:
        self._feeds = ({"image": image[None]} for image in images)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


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


def _trace(network: Network, example: Image) -> onnx.ModelProto:
    any_size = {axis: PAD_TO_PX * torch.export.Dim(name) for axis, name in ((1, "h"), (2, "w"))}
    program = torch.onnx.export(
        _AsShipped(network).to("cpu", memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
        (torch.from_numpy(example[None]),),
        dynamic_shapes=[any_size] if isinstance(network, FinderNetwork) else None,
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the trainer's paths
    return model


def _pixel_range(model: onnx.ModelProto) -> dict[str, list[dict[str, np.float32]]]:
    """Pixels keep all of their range: the examples' average would clip a white plate."""
    pixels = next(node.output[0] for node in model.graph.node if node.op_type == "Cast")
    return {pixels: [{"rmin": np.float32(0), "rmax": np.float32(255)}]}


def _convolutional_nodes(model: onnx.ModelProto) -> list[str]:
    """The stack of convolutions, but for the last: what follows needs its precision."""
    nodes = list(model.graph.node)
    first, *_, last = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
    return [node.name for node in nodes[first:last] if node.op_type in _QUANTISED]
