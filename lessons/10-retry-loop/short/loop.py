right = 0.6  # A made-up model writes a right answer in 60% of its tries.
for recall in (0.0, 0.5, 1.0):  # The share of the wrong answers that the verifier catches.
    retry = (1 - right) * recall  # The probability that a try is rejected, and so leads to another.
    pass_rate = sum(retry**rejected * right for rejected in range(4))  # Right after 0 to 3 rejected tries.
    print(f"The verifier catches {recall:.0%} of the wrong answers: four tries pass {pass_rate:.0%}")
