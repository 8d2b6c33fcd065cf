"""Hadoop's properties that only tune a cluster. None of them can change a job's answer.

They are named one by one, and not by pattern, so that a misspelt name is still refused.
"""

_MEMORY_AND_CORES = """
    mapreduce.PHASE.memory.mb mapred.job.PHASE.memory.mb mapred.cluster.PHASE.memory.mb
    mapreduce.PHASE.resource.memory-mb mapreduce.PHASE.cpu.vcores mapreduce.PHASE.resource.vcores
    mapreduce.job.heap.memory-mb.ratio mapred.child.ulimit mapred.PHASE.child.ulimit
    mapreduce.tasktracker.PHASE.tasks.maximum mapred.tasktracker.PHASE.tasks.maximum
    yarn.app.mapreduce.am.resource.mb yarn.app.mapreduce.am.resource.cpu-vcores
    yarn.scheduler.minimum-allocation-mb yarn.scheduler.maximum-allocation-mb
    yarn.nodemanager.resource.memory-mb yarn.nodemanager.resource.cpu-vcores
    yarn.nodemanager.vmem-pmem-ratio yarn.nodemanager.vmem-check-enabled
    yarn.nodemanager.pmem-check-enabled"""
_QUEUES = """
    mapreduce.job.queuename mapred.job.queue.name mapred.fairscheduler.pool
    mapreduce.job.priority mapred.job.priority mapreduce.job.tags mapreduce.framework.name
    mapreduce.job.running.PHASE.limit mapreduce.job.node-label-expression
    mapreduce.job.reduce.slowstart.completedmaps mapred.reduce.slowstart.completed.maps
    mapreduce.job.ubertask.enable mapreduce.job.acl-view-job mapreduce.job.acl-modify-job"""
_JAVA = """
    mapreduce.PHASE.java.opts mapred.PHASE.child.java.opts mapred.child.java.opts
    yarn.app.mapreduce.am.command-opts mapreduce.job.jvm.numtasks mapred.job.reuse.jvm.num.tasks
    mapreduce.PHASE.log.level mapred.PHASE.child.log.level yarn.app.mapreduce.am.log.level"""
_SORT_AND_SHUFFLE = """
    mapreduce.map.output.compress mapred.compress.map.output
    mapreduce.map.output.compress.codec mapred.map.output.compression.codec
    mapreduce.task.io.sort.mb io.sort.mb mapreduce.task.io.sort.factor io.sort.factor
    mapreduce.map.sort.spill.percent io.sort.spill.percent io.sort.record.percent
    mapreduce.reduce.shuffle.parallelcopies mapred.reduce.parallel.copies
    mapreduce.reduce.shuffle.input.buffer.percent mapred.job.shuffle.input.buffer.percent
    mapreduce.reduce.shuffle.merge.percent mapred.job.shuffle.merge.percent
    mapreduce.reduce.input.buffer.percent mapred.job.reduce.input.buffer.percent
    mapreduce.reduce.merge.inmem.threshold mapred.inmem.merge.threshold
    mapreduce.reduce.shuffle.memory.limit.percent"""
_STORAGE_AND_RETRIES = """
    dfs.replication io.file.buffer.size hadoop.tmp.dir mapreduce.client.submit.file.replication
    mapreduce.fileoutputcommitter.algorithm.version mapreduce.job.counters.max
    mapreduce.PHASE.maxattempts mapred.PHASE.max.attempts mapreduce.am.max-attempts"""

TUNING = frozenset(
    name.replace("PHASE", phase)
    for group in (_MEMORY_AND_CORES, _QUEUES, _JAVA, _SORT_AND_SHUFFLE, _STORAGE_AND_RETRIES)
    for name in group.split()
    for phase in ("map", "reduce")
)
