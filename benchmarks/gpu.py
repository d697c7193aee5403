"""Checks each network on CUDA against the CPU, and times both: `python -m benchmarks.gpu`.

The weights are seeded, so it needs no network, and no package but torch and numpy.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch

from lectrack.models.cuda import CudaNetwork
from lectrack.models.detr_net import Detr
from lectrack.models.onestream_net import OneStream, TemplateEncoder
from lectrack.models.onestream_presets import PRESETS
from lectrack.models.trsm_net import Trsm

TOLERANCE = 0.02
"""The mean difference allowed, as a share of the output's mean size, for half precision."""


def cases() -> Iterator[tuple[str, torch.nn.Module, list[np.ndarray]]]:
    random = np.random.default_rng(0)
    torch.manual_seed(0)

    def picture(width: int, height: int) -> np.ndarray:
        return random.integers(0, 256, (1, height, width, 3), np.uint8)

    yield "detr", Detr(288, 512), [picture(512, 288)]
    for name, preset in PRESETS.items():
        net, template = OneStream(preset).eval(), [picture(*preset.template.size)]
        tokens = np.tile(on_cpu(TemplateEncoder(net), template)[0], (1, preset.templates, 1))
        yield f"{name} template", TemplateEncoder(net), template
        yield f"{name} search", net, [picture(*preset.search.size), tokens]
    trsm = Trsm().eval()
    features = [on_cpu(trsm.describer, [picture(48, 96)])[0] for _ in range(3)]
    yield "trsm describe", trsm.describer, [picture(48, 96)]
    yield "trsm score", trsm.judge, [np.stack(features, axis=1)]


def on_cpu(module: torch.nn.Module, inputs: list[np.ndarray]) -> list[np.ndarray]:
    with torch.no_grad():
        outputs = module.eval()(*map(torch.from_numpy, inputs))
    return [out.numpy() for out in (outputs if isinstance(outputs, tuple) else (outputs,))]


def milliseconds(call: Callable[..., object], *arguments: object, repeats: int) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        call(*arguments)
    return (time.perf_counter() - started) / repeats * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu times the CPU alone")
    device, failed = parser.parse_args().device, False
    if device != "cpu" and not torch.cuda.is_available():
        sys.exit("torch sees no GPU")
    for name, module, inputs in cases():
        expected = on_cpu(module, inputs)
        line = f"{name:22} CPU {milliseconds(on_cpu, module, inputs, repeats=2):8.2f} ms"
        if device != "cpu":
            network = CudaNetwork(copy.deepcopy(module), device, [np.zeros_like(x) for x in inputs])
            pairs = zip(network(*inputs), expected, strict=True)
            error = np.max([np.abs(a - b).mean() / np.abs(b).mean() for a, b in pairs])
            failed |= not error <= TOLERANCE
            line += (
                f"  GPU {milliseconds(network, *inputs, repeats=200):6.2f} ms  error {error:.4f}"
            )
        print(line, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
