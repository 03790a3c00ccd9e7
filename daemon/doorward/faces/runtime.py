"""ONNX Runtime, set up for many cameras on few cores."""

import os
from typing import Any


def open_session(model: bytes) -> Any:
    """A thread-safe session that runs on its caller's thread, and so never spins."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import: the API's switch is too late.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It keeps a plan for each input size, and ours vary.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
