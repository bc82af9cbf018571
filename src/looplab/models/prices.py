"""What a call costs, from the prices that come with genai-prices. Nothing is fetched."""

import threading
from functools import cache

from looplab.models.providers import Endpoint

Price = tuple[float, float]  # dollars for a million input tokens, and for a million output tokens
_PRICE_LISTS = {"openai": "openai", "gemini": "google"}
_first_lookup = threading.Lock()


def is_free(endpoint: Endpoint, price: Price | None) -> bool:
    if price is not None:
        return not any(price)
    # Ollama's cloud models run on its servers, under a plan.
    return endpoint.provider not in _PRICE_LISTS and not endpoint.model.endswith("cloud")


def cost_usd(
    endpoint: Endpoint,
    price: Price | None,
    input_tokens: int | None,
    output_tokens: int | None,
    cached: int = 0,
) -> float | None:
    """None if the price or the token counts are unknown."""
    if is_free(endpoint, price):
        return 0.0
    if input_tokens is None or output_tokens is None:
        return None
    if price is not None:
        return (input_tokens * price[0] + output_tokens * price[1]) / 1e6
    with _first_lookup:  # Or every thread that gets here at once loads the list for itself.
        if not _is_listed(endpoint.provider, endpoint.model):
            return None
    return _listed_cost(endpoint.provider, endpoint.model, input_tokens, output_tokens, cached)


@cache
def _is_listed(provider: str, model: str) -> bool:
    """Remembered, since a search that finds nothing tries every entry."""
    return provider in _PRICE_LISTS and _listed_cost(provider, model, 1, 1, 0) is not None


def _listed_cost(provider: str, model: str, sent: int, received: int, cached: int) -> float | None:
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=sent, cache_read_tokens=min(cached, sent), output_tokens=received)
    try:
        return float(calc_price(usage, model, provider_id=_PRICE_LISTS[provider]).total_price)
    except LookupError:
        return None
