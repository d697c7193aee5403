"""Layers that several networks share, such as the ResNet-18 of both small ones."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from lectrack.models.hub import hub_folder

BACKBONE = "timm/resnet18.a1_in1k"
MEAN, DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
"""ImageNet's, in RGB levels."""


class Normalise(nn.Module):
    """From (batch, rows, columns, RGB) bytes to what a backbone expects."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(MEAN), persistent=False)
        self.register_buffer("deviation", torch.tensor(DEVIATION), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2)


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.downsample = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.conv2(self.conv1(x).relu_()).add_(self.downsample(x)))


class Trunk(nn.Module):
    """ResNet-18 to stride 16, with its batch norms folded in.

    The layers up to stride 4 stay as ImageNet left them, which saves a third of training.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3).requires_grad_(False)
        self.layer1 = nn.Sequential(Residual(64, 64), Residual(64, 64)).requires_grad_(False)
        self.layer2 = nn.Sequential(Residual(64, 128), Residual(128, 128))
        self.layer3 = nn.Sequential(Residual(128, 256), Residual(256, 256))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features at strides 4, 8 and 16, with 64, 128 and 256 channels."""
        fine = self.layer1(nn.functional.max_pool2d(self.conv1(image), 3, 2, 1).relu_())
        middle = self.layer2(fine)
        return fine, middle, self.layer3(middle)

    def load_backbone(self, offline: Path | None = None) -> None:
        from safetensors.torch import load_file

        tensors = load_file(hub_folder(BACKBONE, offline) / "model.safetensors")
        folded = {}
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d):
                shortcut = name.endswith("downsample")
                conv = f"{name}.0" if shortcut else name
                norm = f"{name}.1" if shortcut else name.replace("conv", "bn")
                gain = tensors[f"{norm}.weight"] / (tensors[f"{norm}.running_var"] + 1e-5).sqrt()
                shift = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * gain
                folded[f"{name}.weight"] = tensors[f"{conv}.weight"] * gain[:, None, None, None]
                folded[f"{name}.bias"] = shift
        self.load_state_dict(folded)


def branch(widths: Sequence[int], outputs: int, start: float) -> nn.Sequential:
    """A head: layers of convolution, batch norm and ReLU, then maps that begin at `start`."""
    layers = [
        nn.Sequential(nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU())
        for before, after in pairwise(widths)
    ]
    last = nn.Conv2d(widths[-1], outputs, 1)
    nn.init.constant_(last.get_parameter("bias"), start)
    return nn.Sequential(*layers, last)
