"""The machines put together, and the objects that users hold. Start at filesystem.py."""
