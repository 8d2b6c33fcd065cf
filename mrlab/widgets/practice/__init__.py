"""`Practice`, which asks the questions of `mrlab.questions`."""
