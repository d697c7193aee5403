"""A module on a GPU: half precision, pinned transfers, and one CUDA graph for the whole pass."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

WARM_UP_PASSES = 3


class CudaNetwork:
    def __init__(
        self, module: torch.nn.Module, device: str, examples: Sequence[NDArray[Any]]
    ) -> None:
        self._device = device
        self._module = module.eval().to(device)
        self._pinned = [torch.tensor(example).pin_memory() for example in examples]
        self._inputs = [tensor.to(device) for tensor in self._pinned]
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(device):
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(WARM_UP_PASSES):
                    self._forward()
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._outputs = self._forward()

    def __call__(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        with torch.cuda.device(self._device):
            for array, pinned, tensor in zip(arrays, self._pinned, self._inputs, strict=True):
                pinned.numpy()[...] = array
                tensor.copy_(pinned, non_blocking=True)
            self._graph.replay()
            return [output.cpu().numpy() for output in self._outputs]

    def _forward(self) -> list[torch.Tensor]:
        with torch.no_grad(), torch.autocast("cuda", torch.float16, cache_enabled=False):
            outputs = self._module(*self._inputs)
        return [out.float() for out in (outputs if isinstance(outputs, tuple) else (outputs,))]
