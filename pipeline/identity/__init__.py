"""Records to decisions, with no files, OpenCV or ONNX."""
