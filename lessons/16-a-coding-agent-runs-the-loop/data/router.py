"""The router that the agent starts from. Each team's function counts that team's keywords in a ticket."""


def billing(text):
    keywords = ["charge", "invoice", "payment"]
    return sum(word in text for word in keywords)


def tech(text):
    keywords = ["app", "error", "crash"]
    return sum(word in text for word in keywords)


def account(text):
    keywords = ["password", "account", "email"]
    return sum(word in text for word in keywords)


def shipping(text):
    keywords = ["delivery", "parcel", "tracking"]
    return sum(word in text for word in keywords)


def returns(text):
    keywords = ["return", "exchange", "damaged"]
    return sum(word in text for word in keywords)


def sales(text):
    keywords = ["recommend", "stock", "buy"]
    return sum(word in text for word in keywords)


def route(text):
    teams = [billing, tech, account, shipping, returns, sales]
    counts = {team.__name__: team(text.lower()) for team in teams}
    best = max(counts, key=counts.get)  # In a tie, the earlier team wins.
    return best if counts[best] > 0 else "other"
