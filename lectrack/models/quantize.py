"""Marks a convolutional network for 8-bit arithmetic, which OpenVINO then carries out."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

WEIGHT_LEVELS = 63
"""Weights get 7 bits: with 8, sums overflow on processors that lack VNNI."""


class _Weights(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.scale = weight.detach().abs().amax(dim=(1, 2, 3)).clamp(min=1e-12) / WEIGHT_LEVELS

    def forward(self, weight: Tensor) -> Tensor:
        zero = torch.zeros(len(self.scale), dtype=torch.int32)
        return torch.fake_quantize_per_channel_affine(weight, self.scale, zero, 0, -128, 127)


def quantize(backbone: nn.Module, calibrate: Callable[[], object]) -> None:
    """Round every ReLU's output, over the range it takes in `calibrate()`, and the weights.

    The first convolution reads pixels rather than a ReLU, and is left as it is.
    """
    peaks = {module: 1e-6 for module in backbone.modules() if isinstance(module, nn.ReLU)}

    def watch(module: nn.ReLU, _: object, output: Tensor) -> None:
        peaks[module] = max(peaks[module], float(output.max()))

    def rounded(module: nn.ReLU, _: object, output: Tensor) -> Tensor:
        return torch.fake_quantize_per_tensor_affine(output, peaks[module] / 255, 0, 0, 255)

    hooks = [module.register_forward_hook(watch) for module in peaks]
    with torch.no_grad():
        calibrate()
    for module, hook in zip(peaks, hooks, strict=True):
        hook.remove()
        module.register_forward_hook(rounded)
    for convolution in [m for m in backbone.modules() if isinstance(m, nn.Conv2d)][1:]:
        parametrize.register_parametrization(convolution, "weight", _Weights(convolution.weight))
