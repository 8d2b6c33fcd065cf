"""`Predict`. questions.py makes the ready questions from a run or a file system."""
