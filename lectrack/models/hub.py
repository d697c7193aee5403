"""Where pretrained and shipped weights come from."""

import os
from pathlib import Path

from lectrack.errors import ModelError, first_line
from lectrack.models.fingerprint import fingerprint

SHIPPED = Path(__file__).parent / "weights"
"""The weights trained for lectrack."""
KNOWN_PICTURE = SHIPPED / "street.jpg"
"""Ultralytics' sample photograph, of people in front of a bus."""
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
}
"""The commits of the models that lectrack names. Any other is taken from its main branch."""
_FINGERPRINTS = {"facebook/detr-resnet-50": "6844b18bce7a"}
"""Of those commits, so that a run whose export is cached needs no download."""

_FILES = ["config.json", "model.safetensors"]


def hub_fingerprint(name: str, offline: Path | None = None) -> str:
    """The same for the same files, whether they come from the hub or from `offline`."""
    if offline is None and name in _FINGERPRINTS:
        return _FINGERPRINTS[name]
    return fingerprint(*map(hub_folder(name, offline).joinpath, _FILES))


def hub_folder(name: str, offline: Path | None = None) -> Path:
    """A folder with the hub model's configuration and weights, downloaded at most once.

    With `offline`, a folder filled by `fetch`, the network is never used.
    """
    if offline is not None:
        if not all((offline / name / file).is_file() for file in _FILES):
            raise ModelError(f"{name} is not in {offline}; fill that folder with `lectrack fetch`")
        return offline / name
    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(name, file, revision=REVISIONS.get(name)) for file in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    return fetch(name)


def fetch(name: str, folder: Path | None = None) -> Path:
    """Download a hub model into `folder`, or else into the hub's cache."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    revision, place = REVISIONS.get(name), folder and folder / name
    try:
        paths = [hf_hub_download(name, file, revision=revision, local_dir=place) for file in _FILES]
    except Exception as error:
        cause = first_line(error)
        raise ModelError(f"cannot get the model {name} from huggingface.co: {cause}") from error
    return Path(paths[0]).parent
