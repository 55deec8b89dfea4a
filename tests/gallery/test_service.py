"""examples/service.py under gunicorn, with --preload and two workers, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from occluface.drawing import draw_photo

pytest.importorskip("cv2")


@pytest.fixture
def service(path):
    """A client, and the server's process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = psutil.Popen(
            [
                *(sys.executable, "-m", "gunicorn", "--preload", "--workers", "2"),
                *("-k", "uvicorn_worker.UvicornWorker", "--bind", f"fd://{listener.fileno()}"),
                *("--pythonpath", Path(__file__).parents[2] / "examples", "service:app"),
            ],
            cwd=path.parent,
            env=os.environ | {"GALLERY": str(path), "TOKEN": "open", "HOME": str(path.parent)},
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,
        )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    headers = {"Authorization": "Bearer open", "Connection": "close"}
    try:
        with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
            yield client, server
    finally:
        server.terminate()
        server.wait(30)


@contextmanager
def paused(worker):
    """Leaves the other worker to answer."""
    worker.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        worker.send_signal(signal.SIGCONT)


def test_two_workers_share_one_gallery(service, save):
    client, server = service
    ada, later, stranger = (
        save(draw_photo(*which).image, "photo.jpg").read_bytes()
        for which in [(0, 0), (0, 1), (2, 0)]
    )

    def check_in(picture):
        return client.post("/check-in", content=picture).raise_for_status().json()

    assert check_in(later) == {"status": "unknown", "name": None}
    first, second = server.children()
    with paused(first):
        assert client.post("/people/Ada L", content=ada).json() == {"images": 1, "looks_like": []}
    with paused(second):
        assert check_in(later) == {"status": "match", "name": "Ada L"}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(check_in, [later, stranger] * 4))
    assert [answer["name"] for answer in answers] == ["Ada L", None] * 4
    with paused(first):
        assert client.delete("/people/Ada L").status_code == 204
    with paused(second):
        assert check_in(later)["status"] == "unknown"

    assert client.delete("/people/Ada L").status_code == 404
    assert client.post("/check-in", content=b"not a picture").status_code == 422
    assert client.post("/check-in", content=bytes(30_000_001)).status_code == 413
    wrong = {"Authorization": "Bearer sesame"}
    assert client.post("/people/Eve", content=stranger, headers=wrong).status_code == 401
