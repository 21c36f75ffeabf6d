"""The program that a worker process runs. `worker.Worker` starts it, and `job_loop.py` does its work."""

from referee.common.importing import importing

if __name__ == "__main__":
    with importing():
        from referee.play.workers.child_process import run_as_child
        from referee.play.workers.job_loop import run_jobs
    run_as_child(run_jobs)
