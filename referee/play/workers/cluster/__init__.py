"""Run jobs on a Dask cluster.

`access` holds the user's settings, and is the only module here that does not load Dask. `connection` talks
to the scheduler. `machines` checks each worker, and sends it the bots' files. `executor` submits the jobs.
`node` is the code that runs on a Dask worker.
"""
