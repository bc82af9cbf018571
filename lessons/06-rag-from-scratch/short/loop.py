pages = ["Returns (2023): you have 14 days.", "Returns: send it back within 30 days.", "E4: fill the tank."]
evidence = {"How many days do you have for returns?": "30 days", "It shows E4: help": "tank"}
for k in (1, 2):
    hits = 0
    for question, needed in evidence.items():
        found = sorted(pages, key=lambda page: -len({*page.split()} & {*question.split()}))[:k]
        hits += any(needed in page for page in found)  # no model can answer from what was not found
    print(f"recall@{k} {hits / len(evidence):.0%}")
