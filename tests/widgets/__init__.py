"""Tests of the widgets. It is a package so that the browser can close when they end."""
