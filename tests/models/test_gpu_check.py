import subprocess
import sys
from pathlib import Path


def test_the_gpu_check_needs_only_torch_and_numpy():
    others = [
        "cv2",
        "av",
        "openvino",
        "safetensors",
        "filelock",
        "pydantic",
        "scipy",
        "torchvision",
    ]
    script = (
        f"import sys, torch; sys.modules.update(dict.fromkeys({others})); "
        "from benchmarks.gpu import cases; print(len(list(cases())))"
    )
    root = Path(__file__).resolve().parents[2]
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip() == "9"
    )
