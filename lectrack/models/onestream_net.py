"""The one-stream tracker's network: template and search tokens share every attention layer."""

import math
import re
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from lectrack.models.tracker_presets import STRIDE, OneStreamPreset, grid
from lectrack.models.trunk import Normalise, Trunk, branch

KEPT_SHARE = 0.7
"""Of the search tokens, at each block that eliminates candidates."""


class Maps(NamedTuple):
    """The head's output, each (batch, channels, rows, columns)."""

    logit: Tensor
    size: Tensor
    """Width and height, in fractions of the search region."""
    offset: Tensor
    """From the cell's corner to the box's centre, in cells."""

    def boxes(self) -> Tensor:
        """Each cell's centre and size in fractions of the search region: (batch, cells, 4)."""
        rows, columns = self.logit.shape[2:]
        x = (torch.arange(columns, device=self.logit.device) + self.offset[:, 0].float()) / columns
        y = torch.arange(rows, device=self.logit.device)[:, None] + self.offset[:, 1].float()
        return torch.stack([x, y / rows, *self.size.float().unbind(1)], -1).flatten(1, 2)


class TrunkPatches(nn.Module):
    """Tokens from a ResNet: stride 16 says what is there, and stride 8 exactly where."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.trunk = Trunk()
        self.middle = nn.Conv2d(128, width, 2, 2)
        self.coarse = nn.Conv2d(256, width, 1)
        self.norm = nn.LayerNorm(width)

    def forward(self, image: Tensor) -> Tensor:
        _, middle, coarse = self.trunk(image)
        tokens = (self.middle(middle) + self.coarse(coarse)).permute(0, 2, 3, 1)
        return torch.as_tensor(self.norm(tokens)).permute(0, 3, 1, 2)


class Block(nn.Module):
    def __init__(self, preset: OneStreamPreset) -> None:
        super().__init__()
        self.heads = preset.heads
        self.norm1 = nn.LayerNorm(preset.width, eps=1e-6)
        self.qkv = nn.Linear(preset.width, 3 * preset.width)
        self.proj = nn.Linear(preset.width, preset.width)
        self.norm2 = nn.LayerNorm(preset.width, eps=1e-6)
        self.fc1 = nn.Linear(preset.width, preset.mlp_width)
        self.fc2 = nn.Linear(preset.mlp_width, preset.width)
        with torch.no_grad():  # With keys equal to queries, like attends to like from the start.
            query, key, _ = self.qkv.weight.chunk(3)
            key.copy_(query)

    def attend(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens after attention, and its weights: (batch, heads, query, key)."""
        split = self.qkv(self.norm1(tokens)).unflatten(-1, (3, self.heads, -1))
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind()
        weights = (query * query.shape[-1] ** -0.5 @ key.transpose(2, 3)).softmax(-1)
        return tokens + self.proj((weights @ value).transpose(1, 2).flatten(2)), weights

    def mix(self, tokens: Tensor) -> Tensor:
        return tokens + torch.as_tensor(self.fc2(functional.gelu(self.fc1(self.norm2(tokens)))))


class OneStream(nn.Module):
    def __init__(self, preset: OneStreamPreset) -> None:
        super().__init__()
        self.preset = preset
        width = preset.width
        known = preset.templates * math.prod(grid(preset.template))
        self.normalise = Normalise()
        self.patch_embed = (
            TrunkPatches(width) if preset.convolutional else nn.Conv2d(3, width, STRIDE, STRIDE)
        )
        self.likeness = nn.Linear(known, width) if preset.convolutional else None
        self.pos_embed_z = nn.Parameter(0.2 * torch.randn(1, known, width))
        self.pos_embed_x = nn.Parameter(0.2 * torch.randn(1, math.prod(grid(preset.search)), width))
        self.blocks = nn.ModuleList(Block(preset) for _ in range(preset.depth))
        self.norm = nn.LayerNorm(width, eps=1e-6)
        self.ctr = branch((width, *preset.head_widths), 1, start=-3.0)
        self.size = branch((width, *preset.head_widths), 2, start=-0.5)
        self.offset = branch((width, *preset.head_widths), 2, start=0.5)

    @staticmethod
    def from_authors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """OSTrack's tensors under the names that they have here."""

        def rename(name: str) -> str:
            name = re.sub(r"^box_head\.conv(\d)_(\w+)", lambda m: f"{m[2]}.{int(m[1]) - 1}", name)
            return re.sub(r"^backbone\.|attn\.|mlp\.|(?<=patch_embed\.)proj\.", "", name)

        unused = ("backbone.cls_token", "backbone.pos_embed")
        return {rename(name): tensor for name, tensor in tensors.items() if name not in unused}

    def encode(self, crop: Tensor) -> Tensor:
        """The tokens of a crop's bytes. A template's are worked out once and kept."""
        return self.embed(self.normalise(crop))

    def embed(self, image: Tensor) -> Tensor:
        return torch.as_tensor(self.patch_embed(image)).flatten(2).transpose(1, 2)

    def relate(self, templates: Tensor, search: Tensor) -> Maps:
        """Finds the target in the search tokens. `templates` has the first one's tokens first."""
        known = templates.shape[1]
        if self.likeness is not None:
            cosines = functional.normalize(search, dim=-1) @ functional.normalize(
                templates, dim=-1
            ).transpose(1, 2)
            search = search + self.likeness(4 * cosines)
        tokens = torch.cat([templates + self.pos_embed_z, search + self.pos_embed_x], 1)
        cells = torch.arange(search.shape[1], device=search.device).expand(len(search), -1)
        for index, block in enumerate(self.blocks):
            assert isinstance(block, Block)
            tokens, weights = block.attend(tokens)
            if index in self.preset.eliminate_at:
                tokens, cells = self._eliminate(tokens, cells, weights, known)
            tokens = block.mix(tokens)
        found = self.norm(tokens[:, known:])
        if self.preset.eliminate_at:
            places = cells[..., None].expand_as(found)
            found = found.new_zeros(search.shape).scatter(1, places, found)
        features = found.transpose(1, 2).unflatten(2, grid(self.preset.search))
        return Maps(
            self.ctr(features), self.size(features).float().sigmoid(), self.offset(features)
        )

    def _eliminate(
        self, tokens: Tensor, cells: Tensor, weights: Tensor, known: int
    ) -> tuple[Tensor, Tensor]:
        """Keeps the search tokens that the template's central token attends to most."""
        rows, columns = grid(self.preset.template)
        centre = (rows - 1) // 2 * columns + (columns - 1) // 2
        attention = weights[:, :, centre, known:].mean(1)
        kept = attention.topk(math.ceil(KEPT_SHARE * int(cells.shape[1]))).indices
        search = tokens[:, known:].gather(1, kept[..., None].expand(-1, -1, tokens.shape[2]))
        return torch.cat([tokens[:, :known], search], 1), cells.gather(1, kept)

    def forward(self, search: Tensor, templates: Tensor) -> tuple[Tensor, Tensor]:
        """From a search crop's bytes and template tokens, each cell's score and box."""
        maps = self.relate(templates, self.encode(search))
        return maps.logit.flatten(1).sigmoid(), maps.boxes()
