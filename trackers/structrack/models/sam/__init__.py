"""SAM 2.1 in ONNX. Tracking uses `store`, `graphs` and `memory`; the rest needs PyTorch."""
