"""Where pretrained and shipped weights come from."""

import os
from pathlib import Path

from lectrack.errors import ModelError

SHIPPED = Path(__file__).parent / "weights"
"""The weights trained for lectrack."""

_FILES = ["config.json", "model.safetensors"]


def hub_folder(name: str, offline: Path | None = None) -> Path:
    """A folder with the hub model's configuration and weights, downloaded at most once.

    With `offline`, a folder filled by `fetch`, the network is never used.
    """
    if offline is not None:
        if not all((offline / name / file).is_file() for file in _FILES):
            raise ModelError(f"{name} is not in {offline}; fill that folder with `lectrack fetch`")
        return offline / name
    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(name, file) for file in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    return fetch(name)


def fetch(name: str, folder: Path | None = None) -> Path:
    """Download a hub model into `folder`, or else into the hub's cache."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(name, f, local_dir=folder and folder / name) for f in _FILES]
    except Exception as error:
        cause = str(error).strip().splitlines()[0]
        raise ModelError(f"cannot get the model {name} from huggingface.co: {cause}") from error
    return Path(paths[0]).parent
