"""One attempt on a worker: `mrlab.mapreduce`'s tasks, with all that is put around them.

A back end hands `attempt.perform` an order, and gets plain data back. `mapping` and `reducing` wrap
the user's functions to take samples, to skip bad records and to say where an error happened.
Nothing here knows of Dask.
"""
