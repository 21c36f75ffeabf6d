"""Running a bot as a process: its sandbox, launcher, resource limits, log and transport.

Start with `connection.py`, which is how a table uses a running bot. `process_start.py` starts the bot under
a launcher (`launcher.py`), with a command line from `program.py` and `sandbox.py`. Messages travel over a
transport (`transport.py`), and `process_monitor.py` holds the bot to its limits.
"""
