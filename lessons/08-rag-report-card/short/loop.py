from pathlib import Path
from runpy import run_path

rubric = run_path(str(Path(__file__).resolve().parent.parent / "src/cards.py"))["RUBRICS"]["yes or no"]
document = "Gift cards are valid for 12 months."
for answer in ("They last 12 months.", "They last 12 weeks."):  # A good answer, and a copy with one fault.
    scores = rubric.grade(answer, input="How long do gift cards last?", meta={"document": document}).parts
    print(f"{answer} Factual Accuracy {scores['Factual Accuracy']:.0%}, Fluency {scores['Fluency']:.0%}")
