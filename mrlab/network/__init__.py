"""Simulated machines that talk only by messages, on a clock that one seed makes repeatable.

Nothing here knows a protocol. To write one, subclass `Message` and `Node`: start at node.py.
"""
