from tickets import FIXES, TICKETS, route

rules = {"charge": "billing", "refund": "billing", "error": "tech"}
for fix in [{}, *FIXES]:
    rules.update(fix)
    passed = [route(text, rules) == team for text, team in TICKETS.items()]
    print(f"{sum(passed) / len(passed):.0%} pass")
