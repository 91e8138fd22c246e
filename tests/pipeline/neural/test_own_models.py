"""A user's model folder is really used, or refused."""

import shutil

import numpy as np
import onnxruntime
import pytest

from platewatch.models.loader import CPU_PROVIDER, SHIPPED
from platewatch.pipeline.alphabet import ALPHABET
from platewatch.pipeline.engines import EngineName, load_engine
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.recognizer import Recognizer
from tests.support.plates import backdrop, plate_picture, scene_with
from tests.support.tiers import need_module


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "m1" / "neural").mkdir(parents=True)
    return tmp_path / "m1"


def write_constant_network(path, input_shape, *outputs):
    onnx = need_module("onnx")
    make, names = onnx.helper, [f"output{index}" for index in range(len(outputs))]
    nodes = [
        make.make_node(
            "Constant", [], [name], value=onnx.numpy_helper.from_array(np.float32(array))
        )
        for name, array in zip(names, outputs, strict=True)
    ]
    image = make.make_tensor_value_info("image", onnx.TensorProto.UINT8, input_shape)
    results = [make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]
    graph = make.make_graph(nodes, "constant", [image], results)
    onnx.save(
        make.make_model(graph, opset_imports=[make.make_opsetid("", 18)], ir_version=10), path
    )


@pytest.mark.services
def test_a_reader_that_the_first_release_trained_is_the_one_that_reads(folder):
    steps = np.eye(len(ALPHABET) + 1)[[*map(ALPHABET.index, "XY987"), *[-1] * 59]]
    write_constant_network(folder / "neural" / "reader.onnx", [1, 48, 128, 3], steps[None], [1])
    engine = load_engine(model_dir=folder)
    (plate,) = Recognizer(engine, Decoder()).recognize(scene_with(plate_picture("AB12CDE"))[0])
    assert plate.text == "XY987"
    assert engine.own_models == (folder / "neural" / "reader.onnx",)


@pytest.mark.services
def test_a_finder_that_the_first_release_trained_gives_its_upright_boxes(folder):
    scores, boxes = np.zeros((1, 2, 4)), np.zeros((1, 4, 2, 4))
    scores[0, 1, 2], boxes[0, 2] = 0.9, np.log(2)
    write_constant_network(folder / "neural" / "finder.onnx", [1, "h", "w", 3], scores, boxes)
    (found,) = load_engine(model_dir=folder).detector.finder.find(backdrop((128, 64)))
    assert found.corners == pytest.approx(np.array([(48, 32), (112, 32), (112, 64), (48, 64)]))


@pytest.mark.parametrize("wrong", ["neural", ".."])
def test_a_folder_a_level_too_deep_or_too_high_is_refused_with_the_right_one(folder, wrong):
    shutil.copy(SHIPPED / "neural" / "refiner.onnx", folder / "neural")
    with pytest.raises(PlatewatchError, match=r"no model for the neural engine.*Did you mean .*m1"):
        load_engine(model_dir=folder / wrong)


def test_a_folder_with_only_the_other_engines_models_is_refused(folder):
    shutil.copy(SHIPPED / "neural" / "refiner.onnx", folder / "neural")
    with pytest.raises(PlatewatchError, match="no model for the classic engine"):
        load_engine(EngineName.CLASSIC, folder)


def test_a_broken_or_misnamed_model_is_named(folder):
    (folder / "neural" / "reader.onnx").write_text("not a model")
    with pytest.raises(PlatewatchError, match=r"reader\.onnx: not a model"):
        load_engine(model_dir=folder)
    shutil.copy(SHIPPED / "neural" / "refiner.onnx", folder / "neural" / "reader.onnx")
    with pytest.raises(PlatewatchError, match=r"reader\.onnx: not a reader"):
        load_engine(model_dir=folder)


def test_a_missing_provider_is_named():
    with pytest.raises(PlatewatchError, match=r"NoSuchProvider.*CPUExecutionProvider"):
        load_engine(provider="NoSuchProvider")


def test_a_provider_that_falls_back_to_the_cpu_is_an_error(monkeypatch):
    """It is listed, as in a GPU build, and ONNX Runtime then fails to start it."""
    listed = ["CUDAExecutionProvider", CPU_PROVIDER]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    with pytest.warns(UserWarning, match="CUDA"), pytest.raises(PlatewatchError, match="not start"):
        load_engine(provider="CUDAExecutionProvider")


def test_the_engine_says_what_it_runs():
    assert (load_engine().own_models, load_engine().provider) == ((), CPU_PROVIDER)
