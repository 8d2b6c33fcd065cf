"""What stands between the jobs' coordinators and a back end, real or simulated.

    protocol     what a back end is told, and what it reports
    scheduler    passes on events and commands, and shares the workers among the jobs
    slots        which workers are alive, and have room
    script       injected faults and pauses, of which a coordinator knows nothing
    chronicle    writes each decision into the trace, as a sentence

Nothing here has a clock, a disk or a network either.
"""
