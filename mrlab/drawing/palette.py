"""Every colour that mrlab's pictures share. Stylesheets know each one as `var(--mr-NAME)`."""

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
BLUE, ORANGE, SKY, GREY = COLOURS[0], COLOURS[1], COLOURS[4], COLOURS[7]
INK, GRID = "#212121", "#E4E4E4"  # of charts, which are drawn on white paper
# For a chart or a still in the dark theme: light and dark change places, and hues stay.
DARKENED = "filter:invert(0.93) hue-rotate(180deg)"

# In the light theme, and in the dark one.
_THEMED = {
    "paper": ("#ffffff", "#14171d"),
    "panel": ("#f3f5f9", "#1f242d"),
    "raised": ("#ffffff", "#2e3542"),
    "line": ("#c5ccd8", "#485162"),
    "ink": ("#1b2230", "#e9edf4"),
    "muted": ("#566072", "#a5afc0"),
    "accent": (BLUE, SKY),
    "good": ("#00775a", "#3fd0a5"),
    "warn": ("#8a5f00", "#f0b840"),
    "bad": ("#b84300", "#ff8f52"),
}
_PARTITIONS = {f"p{n}": colour for n, colour in enumerate(COLOURS)}
LIGHT = {name: light for name, (light, _) in _THEMED.items()} | _PARTITIONS
EITHER = {name: f"light-dark({a}, {b})" for name, (a, b) in _THEMED.items()} | _PARTITIONS


def colour(partition: int) -> str:
    return COLOURS[partition % len(COLOURS)]
