"""Finds YuNet's weights. Their download is the only network access in the package."""

import hashlib
from pathlib import Path

from occluface.errors import DetectorError

REPOSITORY = "opencv/face_detection_yunet"
FILE_NAME = "face_detection_yunet_2023mar.onnx"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"


def fetch_weights() -> bytes:
    """Returns the checked weights: from Hugging Face's cache if they are there, else its hub."""
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(REPOSITORY, FILE_NAME)
        if isinstance(cached, str) and _is_intact(weights := Path(cached).read_bytes()):
            return weights
        # The file is public, so the user's token has no business in the request.
        path = hf_hub_download(
            REPOSITORY, FILE_NAME, token=False, force_download=isinstance(cached, str)
        )
        weights = Path(path).read_bytes()
    except Exception as error:  # its HTTP client's errors differ from one release to the next
        cause = type(error.__cause__ or error).__name__
        raise DetectorError(f"{REPOSITORY} could not be downloaded ({cause})") from error
    if not _is_intact(weights):
        raise DetectorError(f"the download of {REPOSITORY} does not have the expected sha256")
    return weights


def _is_intact(weights: bytes) -> bool:
    return hashlib.sha256(weights).hexdigest() == SHA256
