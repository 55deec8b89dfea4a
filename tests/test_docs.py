"""The documentation's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_examples(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return names


def test_the_guide_runs_and_then_the_readme_on_its_photos(tmp_path, monkeypatch):
    pytest.importorskip("cv2")
    monkeypatch.chdir(tmp_path)
    run_examples("docs/guide.md")
    assert (tmp_path / "why.png").exists()
    (tmp_path / "team.db").unlink()
    assert run_examples("README.md")["match"].label == "Ada"


def test_the_default_methods_example_runs():
    assert run_examples("docs/default-method.md")["shares"].shape == (20, 10, 8)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
