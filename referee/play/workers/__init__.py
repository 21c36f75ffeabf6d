"""Run jobs on this machine's cores, or on a Dask cluster.

A `Job` is a piece of work that needs one table, such as a `Batch` of games. `executor.dispatch` gives jobs
to an `Executor`, and runs again whatever a failure of the machine interrupted. There are two executors:

- `local.LocalExecutor` sends each job to a worker process. `worker.py` is the parent's side of that process,
  and `process.py` is the program that it runs. Both use `child_process.py`.
- `cluster.executor` sends each job to a Dask worker, which runs it on a `LocalExecutor` of its own.
"""
