"""`ControlRoom`. story.py cuts a trace into steps, and tables.py packs them for the page."""
