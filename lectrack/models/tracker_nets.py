"""The torch modules of a tracker's preset."""

from pathlib import Path

from torch import Tensor, nn

from lectrack.models.onestream_net import OneStream
from lectrack.models.stark_net import Stark
from lectrack.models.tracker_presets import OneStreamPreset, Preset


def tracker_network(preset: Preset, weights: Path | None = None) -> OneStream | Stark:
    network = OneStream(preset) if isinstance(preset, OneStreamPreset) else Stark()
    if weights:
        from lectrack.models.checkpoints import load_weights  # benchmarks/gpu.py has only torch.

        load_weights(network, weights, network.from_authors)
    return network


class TemplateEncoder(nn.Module):
    """The part of the network that runs once for each template."""

    def __init__(self, network: OneStream | Stark) -> None:
        super().__init__()
        self.network = network

    def forward(self, template: Tensor) -> Tensor:
        return self.network.encode(template)
