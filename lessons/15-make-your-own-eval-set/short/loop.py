# Both sets are made up for this example. Every ticket is about billing.
synthetic = ["I have a question about a charge", "Please refund my charge", "I need a refund"]
real = ["You took my money twice", "Please refund the delivery fee", "Why has my plan gone up?"]
for name, tickets in {"synthetic": synthetic, "real": real}.items():
    passed = [ticket for ticket in tickets if "charge" in ticket or "refund" in ticket]
    print(f"The keyword router passes {len(passed) / len(tickets):.0%} of the {name} tickets.")
print("Synthetic cases are useful only if they fail where real ones would.")
