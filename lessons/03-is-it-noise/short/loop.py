import random

rng = random.Random(0)
improved, regressed = 4, 0  # Lesson 01's rise from 60% to 100%.
totals = [sum(rng.choices([1, -1], k=improved + regressed)) for _ in range(100_000)]
as_uneven = [abs(total) >= abs(improved - regressed) for total in totals]
print(f"Luck alone gives a result this uneven {sum(as_uneven) / len(totals):.1%} of the time")
