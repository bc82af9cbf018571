"""Writes every amount in one way, so that "two days" and "48 hours" become the same text."""

import re

SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: number for number, word in enumerate(SMALL_NUMBERS.split())}
NUMBERS |= {word: 10 * number for number, word in enumerate(TENS.split(), start=2)}

# Each key is a base unit. Its value lists the units that are converted to it, with their sizes.
# These are the units of the dev answers. Add the units that your own answers use.
UNITS = {
    "s": {"second": 1, "minute": 60, "hour": 3600, "day": 86400},
    "month": {"month": 1, "year": 12},
    "g": {"g": 1, "gram": 1, "kilo": 1000},
    "ml": {"ml": 1, "litre": 1000},
    "percent": {"%": 1, "percent": 1, "per cent": 1},
    "celsius": {"°c": 1, "degrees celsius": 1, "degree": 1},
    "euro": {"euro": 1},
    "ghz": {"ghz": 1, "gigahertz": 1},
}
# This gives each unit's size and base unit. For example, CONVERSIONS["year"] is (12, "month").
CONVERSIONS = {name: (size, base) for base, sizes in UNITS.items() for name, size in sizes.items()}
ANY_UNIT = rf"({'|'.join(CONVERSIONS)})s?(?!\w)"  # This matches "year" and "years", but not "yearly".
AMOUNT = rf"(\d+(?:\.\d+)?)[ -]?{ANY_UNIT}"  # This matches "2 years", "2-year" and "2.4ghz".

# Patterns and their replacements, applied in this order after each number word has become digits.
REWRITES = [
    (r"(?<=\d),(?=\d{3})", ""),  # "1,500" becomes "1500".
    (r"(?<=\d) and a half", ".5"),  # "1 and a half" becomes "1.5".
    (r"quarter of an?\b", "0.25"),  # "quarter of a kilo" becomes "0.25 kilo".
    (rf"\ban? (?={ANY_UNIT})", "1 "),  # "an hour" becomes "1 hour".
]


def in_digits(text: str) -> str:
    """Returns the text in lower case, with its numbers written in digits."""

    def as_digits(match: re.Match[str]) -> str:
        word = match[0]
        return str(NUMBERS.get(word, word))

    text = re.sub(r"[a-z]+", as_digits, text.lower())
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def in_base_units(text: str) -> str:
    """Converts each amount to its base unit, and writes it as one word: "2 years" becomes "24month"."""

    def convert(match: re.Match[str]) -> str:
        number, unit = match.groups()
        size, base = CONVERSIONS[unit]
        return f"{float(number) * size:.10g}{base}"

    return re.sub(AMOUNT, convert, text)
