"""What one attempt does to its records: map, partition, combine, spill; copy, merge, reduce.

Nothing here knows of Dask. A back end hands `attempt.perform` an order and a `Site`, and gets
plain data back. Read `mapping.py` and `reducing.py` first.
"""
