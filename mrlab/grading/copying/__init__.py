"""Signs of copying, for a person to judge. Nothing here changes a mark.

passages    a notebook's functions and prose, without what a disguise changes
pairs       the students whose passages share what is rare in the class
leaks       text in a notebook that only the instructor's source has
signs       what copying.html shows
"""
