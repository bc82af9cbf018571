from math import comb

passes, tries = [5, 5, 3, 2, 1, 0], 5  # six made-up questions, and how many of five tries passed
for k in (1, 3, 5):
    any_of_k = sum(1 - comb(tries - won, k) / comb(tries, k) for won in passes) / len(passes)
    all_of_k = sum(comb(won, k) / comb(tries, k) for won in passes) / len(passes)
    print(f"k = {k}: some try passes {any_of_k:.0%} of the time, and every try {all_of_k:.0%}")
