import random

chance = random.Random(0)
for tries in (1, 10, 100, 1000):  # made-up prompts, each truly right half the time
    scores = [sum(chance.random() < 0.5 for _ in range(24)) / 24 for _ in range(tries)]
    fresh = sum(chance.random() < 0.5 for _ in range(2000)) / 2000
    print(f"Best of {tries}: {max(scores):.0%} on the 24 cases that chose it, {fresh:.0%} on new ones")
