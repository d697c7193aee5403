"""DETR (Carion et al., 2020) for people, in plain torch. Names follow the hub's checkpoints."""

import math
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from lectrack.models.trunk import Normalise

WIDTH, HEADS, HIDDEN, LAYERS, QUERIES, CLASSES, PERSON = 256, 8, 2048, 6, 100, 92, 1
RESNET_50 = (3, 4, 6, 3)
CONFIGURATION = {
    "model_type": "detr",
    "activation_function": "relu",
    "dilation": False,
    "position_embedding_type": "sine",
    "encoder_attention_heads": HEADS,
    "decoder_attention_heads": HEADS,
}
"""What is implemented here, of the choices that leave the shapes of the weights the same."""


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(inputs, width, 1, 1)
        self.conv2, self.bn2 = _convolution(width, width, 3, stride)
        self.conv3, self.bn3 = _convolution(width, 4 * width, 1, 1)
        same = inputs == 4 * width
        self.downsample = nn.Sequential(*() if same else _convolution(inputs, 4 * width, 1, stride))
        self.relu1, self.relu2, self.relu3 = nn.ReLU(), nn.ReLU(), nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        y = self.relu1(self.bn1(self.conv1(x)))
        y = self.relu2(self.bn2(self.conv2(y)))
        out: Tensor = self.relu3(self.bn3(self.conv3(y)) + self.downsample(x))
        return out


def _convolution(inputs: int, outputs: int, size: int, stride: int) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)


def resnet(stages: int = 4) -> nn.Sequential:
    """ResNet-50, to a stride of 32 or, with three stages, of 16."""
    net = nn.Sequential()
    stem = (nn.Identity(), *_convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    for name, module in zip(("input", "conv1", "bn1", "relu", "pool"), stem, strict=True):
        net.add_module(name, module)
    for stage, depth in enumerate(RESNET_50[:stages]):
        width = 64 << stage
        first = Bottleneck(2 * width, width, 2) if stage else Bottleneck(width, width, 1)
        rest = [Bottleneck(4 * width, width, 1) for _ in range(depth - 1)]
        net.add_module(f"layer{stage + 1}", nn.Sequential(first, *rest))
    return net


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            nn.Linear(WIDTH, WIDTH) for _ in range(4)
        )

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        q, k, v = (
            x.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for x in (self.q_proj(query), self.k_proj(key), self.v_proj(value))
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, mask)
        out: Tensor = self.out_proj(mixed.transpose(1, 2).flatten(2))
        return out


class FeedForward(nn.Module):
    """Written as 1×1 convolutions, which in 8 bits run twice as fast as linear layers do."""

    def __init__(self) -> None:
        super().__init__()
        self.input, self.relu = nn.Identity(), nn.ReLU()
        self.fc1, self.fc2 = nn.Conv2d(WIDTH, HIDDEN, 1), nn.Conv2d(HIDDEN, WIDTH, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        row = self.input(tokens.transpose(1, 2)[:, :, None])
        out: Tensor = self.fc2(self.relu(self.fc1(row)))[:, :, 0].transpose(1, 2)
        return out


class Layer(nn.Module):
    """An encoder layer, or with `decodes` a decoder layer."""

    def __init__(self, decodes: bool) -> None:
        super().__init__()
        self.self_attn, self.self_attn_layer_norm = Attention(), nn.LayerNorm(WIDTH)
        if decodes:
            self.encoder_attn, self.encoder_attn_layer_norm = Attention(), nn.LayerNorm(WIDTH)
        self.feed_forward, self.final_layer_norm = FeedForward(), nn.LayerNorm(WIDTH)

    def forward(
        self, x: Tensor, position: Tensor, *memory: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        """`mask` is added to the attention that is paid to the picture's tokens."""
        own = self.self_attn(x + position, x + position, x, None if memory else mask)
        x = self.self_attn_layer_norm(x + own)
        if memory:
            x = self.encoder_attn_layer_norm(x + self.encoder_attn(x + position, *memory, mask))
        out: Tensor = self.final_layer_norm(x + self.feed_forward(x))
        return out


class Transformer(nn.Module):
    """What DETR and STARK share, beside their backbone."""

    def __init__(self, queries: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(Layer(decodes=False) for _ in range(LAYERS))
        self.decoder = nn.ModuleList(Layer(decodes=True) for _ in range(LAYERS))
        self.layernorm = nn.LayerNorm(WIDTH)
        self.query_position_embeddings = nn.Embedding(queries, WIDTH)

    def attend(
        self, memory: Tensor, position: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The encoded tokens, and the output of each query."""
        for layer in self.encoder:
            memory = layer(memory, position, mask=mask)
        queries = self.query_position_embeddings.weight.expand(len(memory), -1, -1)
        x, keys = torch.zeros_like(queries), memory + position
        for layer in self.decoder:
            x = layer(x, queries, keys, memory, mask=mask)
        return memory, self.layernorm(x)


class Head(nn.ModuleList):
    """A perceptron of three layers."""

    def __init__(self, outputs: int) -> None:
        super().__init__(nn.Linear(WIDTH, n) for n in (WIDTH, WIDTH, outputs))

    def forward(self, x: Tensor) -> Tensor:
        first, second, last = self
        return torch.as_tensor(last(second(first(x).relu()).relu())).float()


def sine_positions(inside: Tensor) -> Tensor:
    """For each cell of a (batch, rows, columns) map that is 1 on the picture and 0 on padding."""
    periods = 10000 ** (torch.arange(WIDTH // 4, device=inside.device) / (WIDTH // 4))
    y, x = inside.float().cumsum(1), inside.float().cumsum(2)
    places = torch.stack((y / (y[:, -1:] + 1e-6), x / (x[:, :, -1:] + 1e-6)), dim=-1)
    angles = places.flatten(1, 2)[..., None] * (2 * math.pi / periods)
    return torch.stack((angles.sin(), angles.cos()), dim=-1).flatten(2)


class Detr(Transformer):
    """From RGB bytes (batch, height, width, 3) to person scores and centred boxes in 0..1."""

    def __init__(self) -> None:
        super().__init__(QUERIES)
        self.normalise = Normalise()
        self.backbone = resnet()
        self.input_projection = nn.Conv2d(2048, WIDTH, 1)
        self.class_labels_classifier = nn.Linear(WIDTH, CLASSES)
        self.bbox_predictor = Head(4)

    def with_weights(self, checkpoint: dict[str, Tensor]) -> Self:
        def rename(name: str) -> str:
            for part in ("model.", "conv_encoder.", "layers."):
                name = name.replace(part, "")
            return name.replace("decoder.layernorm", "layernorm").replace(".fc", ".feed_forward.fc")

        tensors = {rename(name): value for name, value in checkpoint.items()}
        for name in tensors:
            if name.endswith(("fc1.weight", "fc2.weight")):
                tensors[name] = tensors[name][..., None, None]
        self.load_state_dict(tensors)
        return self.eval()

    @property
    def convolutional_parts(self) -> list[nn.Module]:
        return [self.backbone, *(part for part in self.modules() if isinstance(part, FeedForward))]

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.input_projection(self.backbone(self.normalise(images)))
        position = sine_positions(torch.ones_like(features[:, 0]))
        _, x = self.attend(features.flatten(2).transpose(1, 2), position)
        boxes = self.bbox_predictor(x).sigmoid()
        return self.class_labels_classifier(x).float().softmax(-1)[..., PERSON], boxes
