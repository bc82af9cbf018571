from pathlib import Path
from runpy import run_path

judges = run_path(str(Path(__file__).resolve().parent.parent / "src/judges.py"))
facts = {"question": "How long are gift cards valid?", "references": ["12 months"]}
labels = {"One year.": True, "They last 12 months.": True, "They last 12 weeks.": False, "For ever.": False}
for name in ("v1", "v2"):
    wrong = [answer for answer in labels if judges[name](facts | {"answer": answer}) != labels[answer]]
    print(f"{name} agrees with {1 - len(wrong) / len(labels):.0%} of the labels, and misjudges {wrong}")
