"""`Census`. office.py simulates it and counts the forms; the control room's story plays it."""
