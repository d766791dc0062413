"""Put the GPU runtime into the clone's .venv, and check it: python3 scripts/install_gpu.py [PACKAGE ...]"""

import sys

from environment import GPU_PACKAGES, hand_over, install_gpu_runtime, set_up

if __name__ == "__main__":
    set_up()
    GPU_PACKAGES.write_text("\n".join(sys.argv[1:] or ["onnxruntime-gpu[cuda,cudnn]"]))
    install_gpu_runtime()
    hand_over("scene-actors", "doctor", "--device", "cuda")
