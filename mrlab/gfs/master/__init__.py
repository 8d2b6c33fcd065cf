"""The master knows the namespace and where chunks are, and never touches a file's bytes.

master.py     its part in reads and writes, and heartbeats
namespace.py  create, rename, delete, undelete and snapshot
leases.py     who may order the mutations of each chunk
repair.py     keeping enough replicas
state.py      what those four share, and how a change is logged
metadata.py   what it logs, and recovers after a crash
locations.py  what it only hears from chunkservers, and where it places replicas
shadow.py     a read-only copy of it
"""
