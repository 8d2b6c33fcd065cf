"""A student's own class in the place of part of GFS: `FileSystem(mutations=, leases=)`.

contract.py has all that such a class sees. The other two files fit it into a machine.
"""
