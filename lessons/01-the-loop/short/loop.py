tickets = {"Charged twice": "billing", "App error": "tech", "Lost password": "account", "Invoice?": "billing"}
rules = {"charge": "billing", "error": "tech"}
for fix in [{}, {"password": "account"}, {"invoice": "billing"}]:
    rules.update(fix)
    got = {text: next((rules[word] for word in rules if word in text.lower()), "other") for text in tickets}
    failures = [text for text in tickets if got[text] != tickets[text]]
    print(f"{1 - len(failures) / len(tickets):.0%} pass, read these: {failures}")
