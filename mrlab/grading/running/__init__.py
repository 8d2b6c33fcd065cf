"""Runs a notebook's cells. The grader talks to a runner process, and the runner to a kernel.

execution, scratch    runs to the end in a scratch folder, with a new kernel if one is lost
runners, runner       the nbval process, from outside and from within
kernel, inside        the limits that a kernel is held to; what runs in that kernel
confinement, mounts   bubblewrap around the kernel; which files it still sees
precompiling          keeps a confined kernel quick to start
"""
