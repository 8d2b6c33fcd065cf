"""MapReduce itself, to read beside the paper. Nothing here knows of Dask, pictures or lessons.

map_task       3.1, steps 3 and 4: map, buffer, partition, sort, combine, spill
shuffle        3.1, step 5: copy, merge, group
reduce_task    3.1, step 6
spills         sorted runs on disk, which all three use
coordinator    3.3: who runs what, and what to do when a worker dies
  messages       ... what it hears and says
  tables         ... 3.2, what it knows
  locality       ... 3.4
  backups        ... 3.6
"""
