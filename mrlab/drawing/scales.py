"""An axis of a still picture: where a value falls, and where the ticks go."""

import math

from mrlab.drawing.charts import Json


class Scale:
    """A plotly axis, laid between the pixels `start` and `end`."""

    def __init__(self, axis: Json, values: list[float], start: float, end: float) -> None:
        self.axis, self.log = axis, axis.get("type") == "log"
        self.start, self.end = (
            start + share * (end - start) for share in axis.get("domain", [0, 1])
        )
        ends: tuple[float, float] = axis.get("range") or self._fitted(values)
        self.low, self.high = ends
        self.middle, self.title = (self.start + self.end) / 2, axis.get("title", {}).get("text", "")
        self.ticks = self._ticks()

    def __call__(self, value: float) -> float:
        value = math.log10(value) if self.log else value
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def has(self, value: float | None) -> bool:
        return value is not None and (value > 0 or not self.log)

    def _shows(self, value: float) -> bool:
        ends = sorted([self.start, self.end])
        return self.has(value) and ends[0] - 0.1 <= self(value) <= ends[1] + 0.1

    def _ticks(self) -> dict[float, str]:
        if "tickvals" in self.axis:
            places = self.axis["tickvals"]
            labels = self.axis.get("ticktext") or [f"{place:,.10g}" for place in places]
            ticks = zip(places, labels, strict=False)
            return {place: label for place, label in ticks if self._shows(place)}
        low, high = sorted([self.low, self.high])
        if not self.log:
            values = self._round_numbers(low, high)
        elif math.floor(high) > math.ceil(low):
            values = [10**power for power in self._round_numbers(low, high, least_step=1)]
        else:  # it does not pass two powers of ten
            values = self._round_numbers(10**low, 10**high)
        return {value: _brief(value) for value in values}

    def _round_numbers(self, low: float, high: float, least_step: float = 0) -> list[float]:
        """From `low` to `high`, in steps of 1, 2 or 5 times a power of ten."""
        rough = (high - low) / min(7, max(2.5, abs(self.end - self.start) / 55))
        power = 10 ** math.floor(math.log10(rough))
        step = max(least_step, next(power * n for n in (1, 2, 5, 10) if power * n >= rough))
        return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]

    def _fitted(self, values: list[float]) -> tuple[float, float]:
        seen = [math.log10(v) if self.log else v for v in values if self.has(v)]
        if not (self.log and seen):
            seen.append(0)
        low, high = min(seen), max(seen)
        margin = (high - low) * 0.04 or 1
        return low - margin if low or self.log else 0, high + margin


def _brief(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"
