wanted = {701: "cancelled", 702: "paid"}
agents = {"all talk": [], "too keen": [701, 702], "just right": [701]}  # the orders that each cancels
for name, cancelled in agents.items():
    shop = {701: "paid", 702: "paid"}  # a fresh one for each try
    shop.update(dict.fromkeys(cancelled, "cancelled"))
    reply = "Order 701 is cancelled."
    print(f"{name}: by its words {'cancelled' in reply:.0%}, by the shop {shop == wanted:.0%}")
