chunks = ["Returns (2023): you have 14 days.", "Returns: send it back within 30 days.", "E4: fill the tank."]
evidence = {"How many days do you have for returns?": "30 days", "It shows E4: help": "tank"}
for k in (1, 2):
    hits = 0
    for question, needed in evidence.items():
        shared_words = {chunk: len(set(chunk.split()) & set(question.split())) for chunk in chunks}
        retrieved = sorted(chunks, key=shared_words.get, reverse=True)[:k]
        hits += any(needed in chunk for chunk in retrieved)  # This scores the search, with no model.
    print(f"recall@{k} {hits / len(evidence):.0%}")
