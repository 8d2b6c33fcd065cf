"""`Shuffle`. Read it in this order:

sample.py reads the trace, layout.py decides what fits where, and film.py gives each sprite a track
among the fixed parts of panels.py, with the words of captions.py. static/shuffle.js plays them.
"""
