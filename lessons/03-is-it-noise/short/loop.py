import random

random.seed(0)
improved, regressed = 4, 0  # the front door's rise from 60% to 100%
flips = [sum(random.choices([1, -1], k=improved + regressed)) for _ in range(100_000)]
as_lopsided = [abs(total) >= abs(improved - regressed) for total in flips]
print(
    f"By chance alone, the changed cases split this unevenly {sum(as_lopsided) / len(flips):.1%} of the time"
)
