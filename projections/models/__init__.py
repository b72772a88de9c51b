"""Neural models: downloading them, exporting them once to ONNX, and running them."""
