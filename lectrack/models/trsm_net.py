"""TRSM's network: features of each template, then a transformer that judges the last of them."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from lectrack.models.trsm_shapes import EMBEDDING, PARTS, TOKENS, WIDTH
from lectrack.models.trunk import Normalise, Trunk

HEADS = 8
LAYERS = 2
COLOURS = 64
TEXTURES = 64


class ColourCode(nn.Module):
    """Fourier features of colour at stride 4. Their mean over a region is a smooth histogram."""

    def __init__(self) -> None:
        super().__init__()
        self.frequencies = nn.Parameter(torch.randn(3, COLOURS) * torch.tensor([[1.3], [6], [6]]))
        self.phases = nn.Parameter(2 * math.pi * torch.rand(COLOURS))

    def forward(self, pixels: Tensor) -> Tensor:
        levels = pixels.to(self.phases.dtype).permute(0, 3, 1, 2) / 255
        red, green, blue = functional.avg_pool2d(levels, 4).unbind(1)
        light = (red + green + blue) / 3 + 0.08
        axes = light.log(), (red - green) / light / 2, (red + green - 2 * blue) / light / 4
        angles = sum(a[..., None] * f for a, f in zip(axes, self.frequencies, strict=True))
        return torch.sin(angles + self.phases).permute(0, 3, 1, 2)


class Describer(nn.Module):
    """Stage 1. It also finds the person's parts, and pools them into an embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.trunk = Trunk()
        self.colour = ColourCode()
        self.coarse = nn.Sequential(nn.Conv2d(256, 64, 3, padding=1), nn.GroupNorm(1, 64))
        self.middle = nn.Sequential(nn.Conv2d(128, 64, 1), nn.GroupNorm(1, 64))
        self.fine = nn.Sequential(nn.Conv2d(64, 32, 1), nn.GroupNorm(1, 32))
        self.merge = nn.Conv2d(64, 32, 3, padding=1)
        self.parts = nn.Sequential(nn.ReLU(), nn.Conv2d(32, PARTS + 1, 3, padding=1))
        self.texture = nn.Sequential(nn.Conv2d(128, TEXTURES, 1), nn.GroupNorm(1, TEXTURES))
        self.embed = nn.Conv1d(PARTS * (COLOURS + TEXTURES), EMBEDDING, 1, groups=PARTS)
        self.shape_tokens = nn.Sequential(nn.Conv2d(256, WIDTH, 1), nn.GroupNorm(1, WIDTH))
        self.colour_tokens = nn.Conv2d(COLOURS, WIDTH, 1)
        self.places = nn.Parameter(torch.zeros(1, 64, 6, 3))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens and embedding in one vector, and the chances of each part and of background."""
        fine, middle, coarse = self.trunk(self.normalise(pixels))
        merged = self.merge(
            (_doubled(self.coarse(coarse) + self.places) + self.middle(middle)).relu()
        )
        parts = self.parts(_doubled(merged) + self.fine(fine)).float().softmax(1).to(fine.dtype)
        body = parts[:, :PARTS].detach()
        colour = self.colour(pixels)
        cells = torch.cat([colour, 0.2 * _doubled(self.texture(middle))], 1)
        weights = body.flatten(2).square()
        area = weights.sum(2, keepdim=True)
        pooled = weights @ cells.flatten(2).transpose(1, 2) / (area + 0.5)
        embedding = self.embed(pooled.flatten(1)[..., None]).reshape(len(pixels), PARTS, -1)
        embedding = functional.normalize((embedding * area / (area + 4)).flatten(1), dim=1)
        worn = functional.avg_pool2d(colour * body.sum(1, keepdim=True), 4)
        tokens = self.shape_tokens(coarse) + self.colour_tokens(4 * worn)
        return torch.cat([tokens.flatten(2).transpose(1, 2).flatten(1), embedding], 1), parts


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Layer(nn.Module):
    """Attention and a feed-forward network: an encoder layer, or with `memory` a decoder layer."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.proj = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)
        )
        self.key.load_state_dict(self.query.state_dict())

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        normed = self.norm(tokens)
        memory = normed if memory is None else memory
        query, key, value = (
            x.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for x in (self.query(normed), self.key(memory), self.value(memory))
        )
        weights = (query * query.shape[-1] ** -0.5 @ key.transpose(2, 3)).softmax(-1)
        tokens = tokens + self.proj((weights @ value).transpose(1, 2).flatten(2))
        return torch.as_tensor(tokens + self.feed_forward(tokens))


class Judge(nn.Module):
    """Stages 2 and 3. The one query is told how well the embeddings agree, part by part."""

    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Parameter(0.2 * torch.randn(1, 1, TOKENS, WIDTH))
        self.roles = nn.Parameter(0.5 * torch.randn(1, 3, 1, WIDTH))
        self.encoder = nn.Sequential(*(Layer() for _ in range(LAYERS)), nn.LayerNorm(WIDTH))
        self.query = nn.Linear(PARTS * 9, WIDTH)
        self.decoder = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.head = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        """From the features of (first, latest, result), the logit that the result is right."""
        tokens = features[..., :-EMBEDDING].unflatten(2, (TOKENS, WIDTH)) + self.places + self.roles
        memory = self.encoder(tokens.flatten(1, 2))
        parts = features[..., -EMBEDDING:].unflatten(2, (PARTS, -1)).transpose(1, 2)
        query = self.query(8 * (parts @ parts.transpose(2, 3)).flatten(1))[:, None]
        for layer in self.decoder:
            query = layer(query, memory)
        return torch.as_tensor(self.head(query)).flatten()


class Trsm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.describer = Describer()
        self.judge = Judge()
