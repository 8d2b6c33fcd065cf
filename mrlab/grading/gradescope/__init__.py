"""Gradescope: `packing` builds the zip, and `autograder` is what runs there."""
