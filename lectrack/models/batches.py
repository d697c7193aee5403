"""Runs batches of any length on a network that takes only a few lengths."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Network = Callable[..., Sequence[Array]]
"""Takes a batch for each input of the module, and returns one for each output."""


def in_batches(network: Network, lengths: Sequence[int]) -> Network:
    """A long batch is split, and what is left is padded to the next of the rising `lengths`."""

    def run_padded(inputs: Sequence[Array]) -> list[Array]:
        count = len(inputs[0])
        if (length := next(it for it in lengths if it >= count)) > count:
            inputs = [it[np.minimum(np.arange(length), count - 1)] for it in inputs]
        return [output[:count] for output in network(*inputs)]

    def run(*inputs: Array) -> list[Array]:
        starts = range(0, len(inputs[0]), lengths[-1])
        parts = [run_padded([it[at : at + lengths[-1]] for it in inputs]) for at in starts]
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    return run
