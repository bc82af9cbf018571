# The tickets and the two edits are made up for this example. Each edit is a keyword for the shipping team.
tickets = {"where is my parcel": True, "it is late": True, "my bill is wrong": False, "app is slow": False}
for keyword in ["is", "parcel"]:
    right = sum(keyword in text and is_shipping for text, is_shipping in tickets.items())
    wrong = sum(keyword in text and not is_shipping for text, is_shipping in tickets.items())
    verdict = "keep" if right - wrong > 0 else "revert"
    print(f"{keyword!r} finds {right / 2:.0%} of the shipping tickets, and takes {wrong} others: {verdict}")
