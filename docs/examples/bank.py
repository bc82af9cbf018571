"""Two keyword routers for a few of Banking77's 77 intents, written from the intents' names alone."""

ONE_WORD = {
    "pin": "change_pin",
    "refund": "request_refund",
    "stolen": "lost_or_stolen_card",
    "exchange": "exchange_rate",
    "identity": "verify_my_identity",
    "contactless": "contactless_not_working",
    "twice": "transaction_charged_twice",
    "expire": "card_about_to_expire",
    "passcode": "passcode_forgotten",
    "pending": "pending_card_payment",
}
# Tried first, since each is a special case of a rule above.
TWO_WORDS = {
    "pin block": "pin_blocked",
    "stolen phone": "lost_or_stolen_phone",
    "exchange fee": "exchange_charge",
    "identity why": "why_verify_identity",
    "pending transfer": "pending_transfer",
    "pending top": "pending_top_up",
    "pending withdraw": "pending_cash_withdrawal",
}


def route(text: str, rules: dict[str, str]) -> str:
    matching = (
        intent for words, intent in rules.items() if all(word in text.lower() for word in words.split())
    )
    return next(matching, "other")


def one_word(text: str) -> str:
    return route(text, ONE_WORD)


def two_words(text: str) -> str:
    return route(text, TWO_WORDS | ONE_WORD)
