"""NumPy arrays as fields of a checkpoint."""

import base64
import io
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from lectrack.geometry import Floats


def _encode(array: Floats) -> str:
    np.save(file := io.BytesIO(), array)
    return base64.b64encode(file.getvalue()).decode()


Array = Annotated[
    Floats,
    PlainValidator(lambda text: np.load(io.BytesIO(base64.b64decode(text)))),
    PlainSerializer(_encode),
]
