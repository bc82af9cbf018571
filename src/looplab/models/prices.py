"""What a call costs, from the prices that come with genai-prices. Nothing is fetched."""

from looplab.models.providers import Endpoint

Price = tuple[float, float]  # dollars for a million input tokens, and for a million output tokens
_PRICE_LISTS = {"openai": "openai", "gemini": "google"}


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
    if endpoint.provider not in _PRICE_LISTS:
        return None

    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=input_tokens, cache_read_tokens=min(cached, input_tokens), output_tokens=output_tokens
    )
    try:
        return float(
            calc_price(usage, endpoint.model, provider_id=_PRICE_LISTS[endpoint.provider]).total_price
        )
    except LookupError:
        return None
