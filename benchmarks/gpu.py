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

from lectrack.models.cuda import BATCH_LENGTHS, CudaNetwork
from lectrack.models.detr_net import Detr
from lectrack.models.tracker_nets import TemplateEncoder, tracker_network
from lectrack.models.tracker_presets import PRESETS
from lectrack.models.trsm_net import Trsm
from lectrack.models.trsm_shapes import FRAMING

TOLERANCE = 0.02
"""The mean difference allowed, as a share of the output's mean size, for half precision."""


def cases() -> Iterator[tuple[str, torch.nn.Module, list[np.ndarray]]]:
    random = np.random.default_rng(0)
    torch.manual_seed(0)

    def picture(blank: np.ndarray) -> np.ndarray:
        pixels = random.integers(0, 256, blank.shape, np.uint8)
        pixels[..., 3:] = 1
        return pixels

    yield "detr", Detr(), [picture(np.zeros((1, 288, 512, 3)))]
    for name, preset in PRESETS.items():
        net, template = tracker_network(preset).eval(), [picture(preset.template.blank())]
        tokens = np.tile(on_cpu(TemplateEncoder(net), template)[0], (1, preset.templates, 1))
        yield f"{name} template", TemplateEncoder(net), template
        yield f"{name} search", net, [picture(preset.search.blank()), tokens]
    trsm = Trsm().eval()
    features = [on_cpu(trsm.describer, [picture(FRAMING.blank())])[0] for _ in range(3)]
    yield "trsm describe", trsm.describer, [picture(FRAMING.blank())]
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
            network = CudaNetwork(copy.deepcopy(module), device)
            pairs = zip(network(*inputs), expected, strict=True)
            error = np.max([np.abs(a - b).mean() / np.abs(b).mean() for a, b in pairs])
            failed |= not error <= TOLERANCE
            line += f"  error {error:.4f}  GPU, for each picture:"
            for length in BATCH_LENGTHS:
                batch = [it.repeat(length, axis=0) for it in inputs]
                network(*batch)
                each = milliseconds(network, *batch, repeats=50) / length
                line += f" {each:.2f} ms in a batch of {length};"
        print(line, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
