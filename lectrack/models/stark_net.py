"""STARK-ST50 (Yan et al., 2021): DETR's transformer over two templates and a search region."""

import re
from typing import Self

import torch
from torch import Tensor, nn

from lectrack.models.detr_net import WIDTH, Detr, Head, Transformer, resnet, sine_positions
from lectrack.models.tracker_presets import STARK_ST50, STRIDE, grid
from lectrack.models.trunk import Normalise, branch

CORNER_WIDTHS = (WIDTH, 256, 128, 64, 32)
IGNORED = -1e4
"""Added to the attention that is paid to padding."""

_AUTHORS_NAMES = {
    r"^backbone\.0\.body": "trunk",
    r"^transformer\.decoder\.norm\.": "layernorm.",
    r"^transformer\.|layers\.": "",
    r"multihead_attn": "encoder_attn",
    r"linear(\d)": r"feed_forward.fc\1",
    r"norm1": "self_attn_layer_norm",
    r"^(decoder.*)norm2": r"\1encoder_attn_layer_norm",
    r"norm[23]": "final_layer_norm",
    r"^query_embed": "query_position_embeddings",
    **{rf"^box_head\.conv{n + 1}_(..)": rf"\1.{n}" for n in range(len(CORNER_WIDTHS))},
}


class Stark(Transformer):
    """A crop is bytes of red, green, blue, and 1 within the frame or 0 beyond it."""

    def __init__(self) -> None:
        super().__init__(queries=1)
        self.normalise = Normalise()
        self.trunk = resnet(stages=3)
        self.bottleneck = nn.Conv2d(1024, WIDTH, 1)
        self.tl, self.br = (branch(CORNER_WIDTHS, 1, start=0.0) for _ in range(2))
        self.cls_head = Head(1)

    @staticmethod
    def from_authors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        ours: dict[str, Tensor] = {}
        for name, tensor in tensors.items():
            for theirs, own in _AUTHORS_NAMES.items():
                name = re.sub(theirs, own, name)
            if "in_proj_" in name:
                parts = zip("qkv", tensor.chunk(3), strict=True)
                ours |= {name.replace("in_proj_", f"{it}_proj."): part for it, part in parts}
            else:
                ours[name] = tensor[..., None, None] if re.search(r"fc\d.weight", name) else tensor
        return ours

    def start_from(self, detr: Detr) -> None:
        """Take the backbone and the transformer of a trained detector."""
        self.trunk.load_state_dict(detr.backbone.state_dict(), strict=False)
        for part in ("encoder", "decoder", "layernorm"):
            self.get_submodule(part).load_state_dict(detr.get_submodule(part).state_dict())

    def train(self, mode: bool = True) -> Self:
        """The backbone's batch norms are frozen."""
        super().train(mode)
        self.trunk.eval()
        return self

    def encode(self, crop: Tensor) -> Tensor:
        return self.embed(self.normalise(crop[..., :3]), crop[..., 3])

    def embed(self, image: Tensor, inside: Tensor) -> Tensor:
        """Each token with its position, and with whether it lies within the frame."""
        tokens = self.bottleneck(self.trunk(image)).flatten(2).transpose(1, 2).float()
        inside = inside[:, ::STRIDE, ::STRIDE].float()
        return torch.cat([tokens, sine_positions(inside), inside.flatten(1)[..., None]], -1)

    def relate(self, templates: Tensor, search: Tensor) -> tuple[Tensor, Tensor]:
        """The confidence's logit, and the maps of the top left and the bottom right corner."""
        tokens, position, inside = torch.cat([templates, search], 1).split([WIDTH, WIDTH, 1], -1)
        memory, query = self.attend(
            tokens, position, IGNORED * (1 - inside).transpose(1, 2)[:, None]
        )
        found = memory[:, templates.shape[1] :]
        features = (
            (found * (found @ query.transpose(1, 2)))
            .transpose(1, 2)
            .unflatten(2, grid(STARK_ST50.search))
        )
        return self.cls_head(query)[..., 0], torch.cat([self.tl(features), self.br(features)], 1)

    def forward(self, search: Tensor, templates: Tensor) -> tuple[Tensor, Tensor]:
        """From a search crop and template tokens, one score and one centred box in 0..1."""
        logit, corners = self.relate(templates, self.encode(search))
        return logit.sigmoid(), box_between(corners)[:, None]


def box_between(corners: Tensor) -> Tensor:
    """Each corner is the mean place under the softmax of its map."""
    rows, columns = corners.shape[2:]
    chances = corners.float().flatten(2).softmax(-1).unflatten(2, (rows, columns))
    x = (chances.sum(2) * torch.arange(columns, device=corners.device)).sum(-1) / columns
    y = (chances.sum(3) * torch.arange(rows, device=corners.device)).sum(-1) / rows
    low, high = torch.stack([x, y], -1).unbind(1)
    return torch.cat([(low + high) / 2, high - low], -1)
