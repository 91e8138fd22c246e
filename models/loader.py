"""Finds and opens model files. They are ONNX or plain arrays, never pickles."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SHIPPED = Path(__file__).parent
CPU_PROVIDER = "CPUExecutionProvider"


class ModelError(Exception):
    """A model could not be loaded. The message names the cause."""


def model_path(name: str, own_folder: Path | None = None) -> Path:
    """A model file such as `neural/reader.onnx`: the user's own if there is one, else ours."""
    if own_folder is None:
        return SHIPPED / name
    if not own_folder.is_dir():
        raise ModelError(f"{own_folder}: no such model folder")
    return own_folder / name if (own_folder / name).exists() else SHIPPED / name


def own_models(engine: str, own_folder: Path) -> tuple[Path, ...]:
    """The files in a user's folder that replace an engine's or the vehicle network.

    It is an error if there is none, since the user would not be running what they think.
    """
    shipped = [*SHIPPED.glob(f"{engine}/*{'.onnx' if engine == 'neural' else '.npz'}")]
    names = sorted(p.relative_to(SHIPPED) for p in [*shipped, *SHIPPED.glob("vehicle/*.onnx")])
    paths = (model_path(name.as_posix(), own_folder) for name in names)
    if own := tuple(path for path in paths if path.parent.parent == own_folder):
        return own
    near = [own_folder.resolve().parent, *sorted(own_folder.glob("*/"))]
    meant = next((f for f in near if any((f / name).exists() for name in names)), None)
    hint = f"Did you mean {meant}?" if meant else f"It should hold a file such as {names[0]}."
    raise ModelError(f"{own_folder}: no model for the {engine} engine is in this folder. {hint}")


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except Exception as error:  # zip, pickle and OS errors share no base class
        raise ModelError(f"{path}: not a model file ({error})") from error


def load_network(
    path: Path, provider: str = CPU_PROVIDER, *, takes_any_size: bool = False
) -> "InferenceSession":
    """A session that works on its caller's thread alone: parallelism comes from the pool."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only read at import
    import onnxruntime

    if provider not in (installed := onnxruntime.get_available_providers()):
        raise ModelError(f"provider {provider!r} is not installed: have {', '.join(installed)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = not takes_any_size  # it keeps a plan for every input size
    try:
        session = onnxruntime.InferenceSession(path, options, providers=[provider])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"{path}: not a model file ({error})") from error
    if provider not in session.get_providers():  # ONNX Runtime falls back to the CPU
        raise ModelError(f"provider {provider!r} did not start: are its libraries installed?")
    return session
