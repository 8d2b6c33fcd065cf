"""How the replication labs are played and judged. What students import is one level up.

backups.py and bank.py run on the machines in servers.py. mutations.py and leases.py run in a whole
GFS, by gfs_history.py. All of them get their faults from saboteur.py.
"""
