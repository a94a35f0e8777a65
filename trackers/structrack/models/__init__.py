"""Pretrained networks, cached as ONNX graphs and run by onnxruntime."""

import os

# onnxruntime reports usage to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
