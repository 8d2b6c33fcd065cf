"""Questions on lessons 1 to 12, each drawn from a seed, with an answer that comes from a run.

question.py says what a question is, and bank.py draws one. topics/ has a file for each lesson.
"""

from mrlab.questions.bank import draw, kinds
from mrlab.questions.question import Question

__all__ = ["Question", "draw", "kinds"]
