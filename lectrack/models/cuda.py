"""A module on a GPU: half precision, pinned transfers, and a CUDA graph for each shape of input."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from lectrack.models.batches import Array

BATCH_LENGTHS = (1, 4, 16)
KEPT_GRAPHS = 64
WARM_UP_PASSES = 3

Shapes = tuple[tuple[tuple[int, ...], str], ...]


class CudaNetwork:
    def __init__(self, module: torch.nn.Module, device: str) -> None:
        self._device, self._module = device, module.eval().to(device)
        self._captured = lru_cache(KEPT_GRAPHS)(lambda it: _Captured(self._module, device, it))

    def __call__(self, *arrays: Array) -> list[Array]:
        with torch.cuda.device(self._device):
            return self._captured(tuple((it.shape, it.dtype.name) for it in arrays)).replay(arrays)


class _Captured:
    def __init__(self, module: torch.nn.Module, device: str, shapes: Shapes) -> None:
        self._pinned = [torch.from_numpy(np.zeros(*it)).pin_memory() for it in shapes]
        self._inputs = [tensor.to(device) for tensor in self._pinned]
        self._graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_PASSES):
                self._forward(module)
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._outputs = self._forward(module)

    def replay(self, arrays: Sequence[Array]) -> list[Array]:
        for array, pinned, tensor in zip(arrays, self._pinned, self._inputs, strict=True):
            pinned.numpy()[...] = array
            tensor.copy_(pinned, non_blocking=True)
        self._graph.replay()
        return [output.cpu().numpy() for output in self._outputs]

    def _forward(self, module: torch.nn.Module) -> list[torch.Tensor]:
        with torch.no_grad(), torch.autocast("cuda", torch.float16, cache_enabled=False):
            outputs = module(*self._inputs)
        return [out.float() for out in (outputs if isinstance(outputs, tuple) else (outputs,))]
