"""Pictures of why a method answered as it did. They need Pillow alone."""

from occluface.explanation.answer import explain_answer
from occluface.explanation.papers import explain_modular, explain_regions
from occluface.explanation.sheet import Explanation

__all__ = ["Explanation", "explain_answer", "explain_modular", "explain_regions"]
