labelled = [("Paris", "Paris", True), ("In Paris.", "Paris", True), ("Lyon", "Paris", False)]
labelled += [("Not Paris", "Paris", False), ("15 days", "5", False), ("five", "5", True)]
scorers = {"exact match": lambda answer, reference: answer == reference}
scorers["contains"] = lambda answer, reference: reference in answer
for name, scorer in scorers.items():
    wrong = [answer for answer, reference, label in labelled if scorer(answer, reference) != label]
    print(f"{name} agrees with {1 - len(wrong) / len(labelled):.0%} of the labels, and is wrong on {wrong}")
