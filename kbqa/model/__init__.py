"""Words, features and ONNX inference."""

import os

# ONNX Runtime otherwise stores a device id and reports its use over the network. It reads this when imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
