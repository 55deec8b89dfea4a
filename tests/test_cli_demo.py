import json
import subprocess
import sys

from click.testing import CliRunner
from PIL import Image

from occluface.cli import main

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["cv2", "huggingface_hub", "matplotlib"]))
sys.addaudithook(lambda event, _: event == "socket.connect" and sys.exit("used the network"))
from occluface.cli import main
main(["demo"])
"""


def test_the_demo_tells_its_story_without_extras_or_network(tmp_path):
    command = [sys.executable, "-W", "error", "-c", WITHOUT_EXTRAS]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert "drawn" in result.stdout.splitlines()[0]
    words = " ".join(result.stdout.split())
    for answer in (
        "robust white mask 100.0%",
        "person 2 in a mask person 2",
        "person 3 in sunglasses person 3",
        "a stranger unknown",
        "a stranger in a mask unknown",
    ):
        assert answer in words
    with Image.open(tmp_path / "occluface-demo.png") as picture:
        assert picture.width > 400


def test_another_seed_gives_json_and_the_picture_where_asked(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--seed=1", "--json", f"-o{tmp_path / 'why.png'}"])
    output = json.loads(result.stdout)
    labels = [match["label"] for match in output["matches"].values()]
    assert labels == ["person 1", "person 2", "person 3", None, None]
    assert len(output["summary"]) == 12
    assert (tmp_path / "why.png").exists()
