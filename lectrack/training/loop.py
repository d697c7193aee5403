"""The seeded, resumable loop that trains the tracker and TRSM."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save
from torch import Tensor, nn

from lectrack.errors import InputError
from lectrack.formats.exports import replacing
from lectrack.models.batches import Array

Losses = dict[str, Tensor]
"""The named terms of a step's loss."""
Draw = Callable[[Generator], Sequence[Array]]
"""Makes the arrays of one batch."""

RATE = 1.5e-3
"""The peak learning rate of new layers."""
BACKBONE_RATE = 5e-3
"""That of pretrained layers, as a share of the size of their weights."""
WARM_UP_STEPS = 60
DECAY_SHARE = 0.6
"""The last part of a run, over which the rate falls to nothing."""
CHECKPOINT_STEPS = 100
GRADIENT_LIMIT = 5.0
DRAWN_AHEAD = 3
"""Batches."""


@dataclass(frozen=True)
class Run:
    out: Path
    """The weights go here, and the state to resume from beside them."""
    steps: int
    batch: int
    seed: int = 0
    device: str = "cpu"
    init: Path | None = None
    """Weights to start from, in place of the hub's backbone."""
    held_out: tuple[str, ...] = ()
    """The names of the sequences that are kept for validation."""

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(f"{self.out.name}.resume")


@dataclass(frozen=True)
class Progress:
    step: int
    losses: dict[str, float]


def fit(
    network: nn.Module,
    draw: Draw,
    losses: Callable[..., Losses],
    run: Run,
    recipe: str,
    rate: float = 1.0,
) -> Iterator[Progress]:
    """Trains, and reports each step. A run that was stopped goes on to the very same weights.

    `losses` is given each array of a batch as a tensor.
    `recipe` names whatever else decides the result, so that only the same run is resumed.
    `rate` multiplies the learning rates.
    """
    network.to(run.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = _optimisers(network)
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    recipe = f"{recipe}, {run.steps} steps of {run.batch}, seed {run.seed}"
    recipe += "".join(f", without {name}" for name in sorted(run.held_out))
    run.out.parent.mkdir(parents=True, exist_ok=True)
    done = 0
    if run.checkpoint.exists():
        state = torch.load(run.checkpoint, run.device, weights_only=True)
        if state["recipe"] != recipe:
            raise InputError(
                f"{run.checkpoint} is of another run ({state['recipe']}); delete it or change --out"
            )
        done = state["step"]
        for part, saved in zip(parts, state["parts"], strict=True):
            part.load_state_dict(saved)
    kind = torch.device(run.device).type
    steps = range(done + 1, run.steps + 1)
    for step, batch in zip(steps, _batches(draw, steps, run.seed), strict=True):
        with torch.autocast(kind, torch.bfloat16, enabled=has_bfloat16(kind)):
            terms = losses(*(torch.from_numpy(part).to(run.device) for part in batch))
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT, error_if_nonfinite=True)
        pace = min(step / WARM_UP_STEPS, 1, (run.steps + 1 - step) / (DECAY_SHARE * run.steps))
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * pace * rate
            optimiser.step()
        if step % CHECKPOINT_STEPS == 0:
            state = {"recipe": recipe, "step": step, "parts": [p.state_dict() for p in parts]}
            with replacing(run.checkpoint) as draft:
                torch.save(state, draft)
        if step % CHECKPOINT_STEPS == 0 or step == run.steps:
            save_weights(network, run.out)
        yield Progress(step, {name: term.item() for name, term in terms.items()})
    run.checkpoint.unlink(missing_ok=True)


def _batches(draw: Draw, steps: range, seed: int) -> Iterator[Sequence[Array]]:
    """Drawn ahead on threads, so that a GPU waits less. Each depends on its step alone."""
    with ThreadPoolExecutor(DRAWN_AHEAD) as threads:
        ahead: deque[Future[Sequence[Array]]] = deque()
        for step in steps:
            ahead.append(threads.submit(draw, np.random.default_rng([seed, step])))
            if len(ahead) > DRAWN_AHEAD:
                yield ahead.popleft().result()
        yield from (batch.result() for batch in ahead)


def has_bfloat16(kind: str) -> bool:
    if kind == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return kind == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def save_weights(network: nn.Module, path: Path) -> None:
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    with replacing(path) as draft:
        draft.write_bytes(save(tensors))


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the transformer's matrices, which it trains in fewer steps; AdamW for the rest."""
    matrices, others, pretrained = [], [], []
    for name, weight in network.named_parameters():
        if not weight.requires_grad:
            continue
        if "trunk." in name:
            size = weight.detach().square().mean().sqrt().item()
            pretrained.append({"params": [weight], "peak": BACKBONE_RATE * size})
        elif weight.ndim == 2 and min(weight.shape) > 8:
            matrices.append(weight)
        else:
            others.append(weight)
    return [
        torch.optim.Muon(
            [{"params": matrices, "peak": RATE}], weight_decay=0.05, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(
            [{"params": others, "peak": RATE}, *pretrained], betas=(0.9, 0.99), fused=True
        ),
    ]
