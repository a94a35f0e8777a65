"""SAM 2.1 as ONNX graphs. Tracking uses `store`, `graphs` and `memory`; the rest needs PyTorch."""
