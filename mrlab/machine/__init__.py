"""This computer: how much memory it has, and the processes and folders that mrlab makes on it."""

from mrlab.machine.memories import memory as memory
