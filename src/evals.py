from cases import CASES

def route(text, rules):
    for team, keywords in rules.items():
        if any(word in text.lower() for word in keywords):
            return team
    return "other"

def score(v, rules):
    failures = [(text, team) for text, team in CASES if route(text, rules) != team]
    passed = len(CASES) - len(failures)
    print(f"{v} pass rate {passed / len(CASES):.0%}")
    return failures

rules = {"billing": ["charge", "refund"], "tech": ["error", "crash", "app"]}
score("v1", rules)  # fails a password, a log-in and two invoices

rules["account"] = ["password", "log in"]
score("v2", rules)  # still fails the invoices

rules["billing"].append("invoice")
score("v3", rules)
