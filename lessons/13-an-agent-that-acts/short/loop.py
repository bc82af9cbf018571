wanted = {701: "cancelled", 702: "paid"}
agents = {"cancels nothing": [], "cancels both": [701, 702], "cancels 701": [701]}
for name, cancelled in agents.items():
    shop = {701: "paid", 702: "paid"}  # Each try gets a fresh shop.
    for number in cancelled:
        shop[number] = "cancelled"
    reply = "Order 701 is cancelled."  # All three agents say the same.
    print(f"{name}: the reply scores {'cancelled' in reply:.0%}, the end state {shop == wanted:.0%}")
