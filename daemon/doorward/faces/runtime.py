"""ONNX Runtime, set up for many cameras on few cores."""

import os
import runpy
from importlib.metadata import distribution
from typing import Any


def parse_model(model: bytes) -> Any:
    """An `onnx.ModelProto`, from its generated module alone: the package is very slow to import."""
    generated = distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")
    return runpy.run_path(str(generated))["ModelProto"].FromString(model)


def open_session(model: bytes) -> Any:
    """A thread-safe session that runs on its caller's thread, and so never spins."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import: the API's switch is too late.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It keeps a plan for each input size, and ours vary.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
