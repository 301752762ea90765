"""List prices, for agents that report only tokens."""

from sweepspace_tui.core.usage import UsageReport


def list_price(report: UsageReport) -> float | None:
    """In US dollars. None for a model that the list lacks. The first call blocks for a while."""
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=report.tokens - report.output,
            output_tokens=report.output,
            cache_read_tokens=report.cache_read,
            cache_write_tokens=report.cache_write,
            cache_write_1h_tokens=report.cache_write_1h,
        )
        return float(calc_price(usage, report.model).total_price)
    except (LookupError, ValueError):
        return None
