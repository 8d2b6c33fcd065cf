"""The files that a class handed in.

files           reads a folder or zip
names, owners   what a file's name says; whose each file is
choosing        which of a student's files count
roster          the class list
"""
