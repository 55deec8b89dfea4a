"""The download of YuNet's weights, against a stand-in for the hub on loopback."""

import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from occluface import DetectorError
from occluface.photos import weights

ADDRESS = "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx"
DETECT_TWICE = """
from occluface.drawing import draw_photo
from occluface.images import read_image
from occluface.photos import detect_faces
photo = read_image(draw_photo(shape=(120, 160)).image)
print(len(detect_faces(photo)), len(detect_faces(photo)))
"""


class Hub(BaseHTTPRequestHandler):
    """Like the real one, it redirects to where the file is stored."""

    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == ADDRESS:
            self.send_response(302)
            self.send_header("Location", "/storage")
            self.end_headers()
        elif self.server.content:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.content)
        else:
            self.send_error(404)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The stand-in, which serves b"weights", and an empty cache."""
    monkeypatch.setattr(weights, "SHA256", hashlib.sha256(b"weights").hexdigest())
    for name in ("OCCLUFACE_DETECTOR", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.requests = b"weights", []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def detect_in_a_new_process():
    pytest.importorskip("cv2")
    command = [sys.executable, "-c", DETECT_TWICE]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == "1 1\n"
    return result.stderr


def test_weights_are_downloaded_once(hub):
    assert weights.fetch_weights() == weights.fetch_weights() == b"weights"
    assert hub.requests == [ADDRESS, "/storage"]


def test_a_damaged_cache_is_refilled(hub, tmp_path):
    weights.fetch_weights()
    [cached] = tmp_path.rglob("*.onnx")
    cached.write_bytes(b"weig")
    assert weights.fetch_weights() == cached.read_bytes() == b"weights"


def test_a_cache_that_cannot_be_written_does_no_harm(hub, tmp_path):
    (tmp_path / "cache").touch()
    assert weights.fetch_weights() == b"weights"


def test_offline_mode_sends_nothing(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(DetectorError, match="HF_HUB_OFFLINE"):
        weights.fetch_weights()
    assert hub.requests == []


def test_the_real_weights_pass_the_check(hub, data_path):
    hub.content = data_path("yunet/face_detection_yunet_2023mar.onnx").read_bytes()
    assert detect_in_a_new_process() == ""


@pytest.mark.parametrize(("content", "cause"), [(b"", "404"), (b"other weights", "sha256")])
def test_otherwise_the_cascades_take_over_and_say_so_once(hub, tmp_path, content, cause):
    hub.content = content
    notice = detect_in_a_new_process()
    assert notice.count("Viola-Jones") == 1
    assert cause in notice
    assert not (tmp_path / "cache").exists()
