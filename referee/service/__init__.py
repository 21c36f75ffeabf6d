"""The application. Every command that plays reaches its games through `prepared.prepare_bots`.

It prints nothing, and reports through `on_progress`. It leaves its caller's process as it found it: the working
folder, affinity, modules, signal handlers and environment.
"""
