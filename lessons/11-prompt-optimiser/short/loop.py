from random import Random

rng = Random(0)
for prompts in (1, 10, 100):  # Made-up prompts. Each has the same probability, 0.7, of passing a case.
    winning_scores = []
    for _ in range(200):  # One search: score every prompt on 30 cases, and keep the highest score.
        scores = [sum(rng.random() < 0.7 for _ in range(30)) / 30 for _ in range(prompts)]
        winning_scores.append(max(scores))
    print(f"The best of {prompts} scores {sum(winning_scores) / 200:.0%} on average. Its true rate is 70%.")
