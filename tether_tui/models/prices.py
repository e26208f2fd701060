"""What a reply cost, for the providers that do not say. The list prices come with `genai-prices`."""

from tether_tui.core.chat import Usage

PRICED = ("anthropic", "openai")
"""The others have free tiers, or report the cost themselves."""


def list_price(provider: str, name: str, usage: Usage) -> float | None:
    """In US dollars. None for a model that the list does not have. The first call is slow."""
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.prompt,
        cache_read_tokens=usage.cached or 0,
        cache_write_tokens=usage.cache_written,
        output_tokens=usage.completion,
    )
    try:
        return float(genai_prices.calc_price(counts, name, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
