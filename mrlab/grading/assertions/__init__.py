"""Assertions for test cells. Start at `jobs`, which has `expect`."""
