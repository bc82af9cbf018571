from pathlib import Path
from runpy import run_path

judges = run_path(str(Path(__file__).resolve().parent.parent / "src/judges.py"))
labels = {"Done. Your next bag will be decaf.": True}  # True is a good reply, and False is a faulty one.
labels["If you had read the manual, you would know that the tank needs rinsing first."] = False
for name in ("yes_or_no", "name_the_rule"):
    wrong = [reply for reply, label in labels.items() if judges[name](reply) != label]
    print(f"{name} agrees with {1 - len(wrong) / len(labels):.0%} of the labels, and is wrong on {wrong}")
