"""Verifying an event of format 1, which the first release wrote.

This package must go on accepting exactly what that release wrote. So it has its own copy of that release's
schedule, batches, statistics and rule for disqualification, and it may import none of today's. Do not merge
the copies, and do not change the order of any floating-point operation.
"""
