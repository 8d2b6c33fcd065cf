"""`Shuffle`. Read it in this order:

cast.py reads the trace, layout.py decides what fits where, and film.py gives each sprite its track,
with the scenery of set.py and the captions of words.py. static/shuffle.js only plays the tracks.
"""
