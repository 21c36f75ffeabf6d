"""Verifying an event of format 1. Frozen: it must go on accepting exactly what the first release wrote.

So it has its own copy of that release's schedule, batches, statistics and rule for disqualification, and may
import none of today's. Do not merge them.
"""
