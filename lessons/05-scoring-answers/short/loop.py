labelled = [("Paris", "Paris", True), ("In Paris.", "Paris", True), ("Lyon", "Paris", False)]
labelled += [("Not Paris", "Paris", False), ("15 days", "5", False), ("five", "5", True)]
scorers = {"exact": lambda answer, ref: answer == ref, "contains": lambda answer, ref: ref in answer}
for name, scorer in scorers.items():
    wrong = [answer for answer, reference, right in labelled if scorer(answer, reference) != right]
    print(f"{name} agrees on {1 - len(wrong) / len(labelled):.0%}, and misjudges {wrong}")
