"""Marks a network's convolutions for 8-bit arithmetic, which OpenVINO then carries out."""

from collections.abc import Callable, Iterable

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


def quantize(parts: Iterable[nn.Module], calibrate: Callable[[], object]) -> None:
    """Round the weights, and each convolution's input over the range it takes in `calibrate()`.

    A convolution must read a ReLU, or an `Identity` that marks an input with either sign.
    """
    modules = [module for part in parts for module in part.modules()]
    peaks = {module: 1e-6 for module in modules if isinstance(module, nn.ReLU | nn.Identity)}

    def watch(module: nn.ReLU | nn.Identity, _: object, output: Tensor) -> None:
        peaks[module] = max(peaks[module], float(output.abs().max()))

    def rounded(module: nn.ReLU | nn.Identity, _: object, output: Tensor) -> Tensor:
        low, high = (0, 255) if isinstance(module, nn.ReLU) else (-128, 127)
        return torch.fake_quantize_per_tensor_affine(output, peaks[module] / high, 0, low, high)

    hooks = [module.register_forward_hook(watch) for module in peaks]
    with torch.no_grad():
        calibrate()
    for module, hook in zip(peaks, hooks, strict=True):
        hook.remove()
        module.register_forward_hook(rounded)
    for convolution in (module for module in modules if isinstance(module, nn.Conv2d)):
        parametrize.register_parametrization(convolution, "weight", _Weights(convolution.weight))
