"""Fetches YuNet's weights. This is the only network access in the package.

It is one plain request. `huggingface_hub` would also report on the user's software, and retries
for 23 seconds on a machine that is offline.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from occluface.errors import DetectorError

REPOSITORY = "opencv/face_detection_yunet"
FILE_NAME = "face_detection_yunet_2023mar.onnx"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"

_MOST_BYTES = 1 << 20
_TIMEOUT_SECONDS = 10


def fetch_weights() -> bytes:
    """Returns the weights from the user's cache, or else from huggingface.co.

    They are checked each time, so a cache that is damaged or half written is merely refilled.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "occluface", FILE_NAME)
    with suppress(OSError, RuntimeError):  # RuntimeError: a service's user may have no home
        if _is_intact(weights := cache.expanduser().read_bytes()):
            return weights
    if not _is_intact(weights := _download()):
        raise DetectorError(f"the download of {REPOSITORY} does not have the expected sha256")
    with suppress(OSError, RuntimeError):
        cache.expanduser().parent.mkdir(parents=True, exist_ok=True)
        cache.expanduser().write_bytes(weights)
    return weights


def _download() -> bytes:
    from http.client import HTTPException  # slow to import
    from urllib.request import urlopen

    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes"):
        raise DetectorError(f"{REPOSITORY} could not be downloaded (HF_HUB_OFFLINE is set)")
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    address = f"{hub}/{REPOSITORY}/resolve/main/{FILE_NAME}"
    try:
        with urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(_MOST_BYTES))
    except (OSError, HTTPException, ValueError) as error:
        raise DetectorError(f"{REPOSITORY} could not be downloaded ({error})") from error


def _is_intact(weights: bytes) -> bool:
    return hashlib.sha256(weights).hexdigest() == SHA256
