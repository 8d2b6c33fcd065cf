"""Marking by hand: written.html, and the marks that come back from it.

rendering   Markdown, maths, images and outputs, as HTML that is safe to open
entries     the marks and remarks that markers download, and which of them stand
merging     all the files together, as adjustments for each student; what clashes
page        what written.html is given; its script is templates/written.js
"""
