"""What `mrlab grade` writes for people to read.

folder      every file of the grading folder
marking     what written.html is given; its script is templates/written.js
pages       fills in the templates
rendering   Markdown, maths, images and outputs, as HTML that is safe to open
"""
