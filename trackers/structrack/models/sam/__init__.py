"""SAM 2.1 in ONNX. `network` runs it; `export` writes its graphs from the published weights."""
