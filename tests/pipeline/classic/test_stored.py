import numpy as np
import pytest

from platewatch.pipeline.classic.detector import ClassicDetector
from platewatch.pipeline.classic.machines import (
    CHARACTERS_FILE,
    DETECTOR_FILE,
    load_model,
    save_model,
)
from platewatch.pipeline.engines import EngineName, load_engine
from platewatch.pipeline.errors import PlatewatchError


def test_a_saved_model_loads_the_same(engine, tmp_path):
    save_model(engine.detector, DETECTOR_FILE, tmp_path)
    loaded = load_model(ClassicDetector, DETECTOR_FILE, tmp_path)
    assert np.array_equal(loaded.final.svm.weights, engine.detector.final.svm.weights)
    assert [path.name for path in (tmp_path / "classic").iterdir()] == ["detector.npz"]


@pytest.mark.parametrize("arrays", [{"other": [1]}, {"classes": np.array([print], object)}])
def test_a_foreign_or_pickled_file_is_refused_by_name(tmp_path, arrays):
    (tmp_path / "classic").mkdir()
    np.savez(tmp_path / CHARACTERS_FILE, **arrays)
    with pytest.raises(PlatewatchError, match=r"characters\.npz: not a model file"):
        load_engine(EngineName.CLASSIC, tmp_path)


def test_a_folder_that_cannot_be_written_is_named(engine, tmp_path):
    (tmp_path / "classic").touch()
    with pytest.raises(PlatewatchError, match=r"detector\.npz"):
        save_model(engine.detector, DETECTOR_FILE, tmp_path)
