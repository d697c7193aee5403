"""The shapes of the learned trackers."""

from dataclasses import dataclass

from lectrack.models.crops import Framing

STRIDE = 16
"""Pixels along the side of a token."""


@dataclass(frozen=True)
class Preset:
    name: str
    template: Framing
    search: Framing
    templates: int
    """1 for the first template alone, 2 to add the dynamic one."""
    width: int
    """Of a template's tokens."""
    dense: bool = False
    """Every cell near a person is trained to give their box, so that cells can be averaged."""
    update_frames: int = 10
    """The least between two changes of the dynamic template, when it follows every frame."""


@dataclass(frozen=True, kw_only=True)
class OneStreamPreset(Preset):
    depth: int
    heads: int
    mlp_width: int
    head_widths: tuple[int, ...]
    convolutional: bool = False
    """Tokens come from a ResNet trunk and are told how alike they are, not from bare patches."""
    eliminate_at: tuple[int, ...] = ()
    """The blocks that drop the search tokens least like the template."""


COMPACT = OneStreamPreset(
    "compact",
    template=Framing((48, 80), (1.2, 1.625), squareness=0.5),
    search=Framing((128, 128), (3.2, 2.6), squareness=0.5),
    templates=2,
    width=192,
    depth=3,
    heads=4,
    mlp_width=384,
    head_widths=(64, 64),
    convolutional=True,
    dense=True,
)
OSTRACK_384 = OneStreamPreset(
    "ostrack-384",
    template=Framing((192, 192), (2, 2), squareness=1),
    search=Framing((384, 384), (5, 5), squareness=1),
    templates=1,
    width=768,
    depth=12,
    heads=12,
    mlp_width=3072,
    head_widths=(256, 128, 64, 32),
    eliminate_at=(3, 6, 9),
)
STARK_ST50 = Preset(
    "stark-st50",
    template=Framing((128, 128), (2, 2), squareness=1, masked=True),
    search=Framing((320, 320), (5, 5), squareness=1, masked=True),
    templates=2,
    width=2 * 256 + 1,
    update_frames=200,
)
PRESETS = {preset.name: preset for preset in (COMPACT, OSTRACK_384, STARK_ST50)}


def grid(framing: Framing) -> tuple[int, int]:
    """The rows and columns of tokens in a crop."""
    return framing.size[1] // STRIDE, framing.size[0] // STRIDE
