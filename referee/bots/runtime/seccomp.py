"""The system calls that a sandbox denies, as a filter for the kernel. The launcher loads this.

Each would hold memory that no process is charged for, or reach the keyring that it shares with the referee.
They fail as on a kernel that lacks them, which runtimes are ready for.
"""

import errno
import os
import struct

# memfd_create, memfd_secret, shmget, msgget, semget, io_uring_setup, add_key, request_key, keyctl.
_X86_64 = 0xC000003E, (319, 447, 29, 68, 64, 425, 248, 249, 250)
_I386 = 0x40000003, (356, 447, 395, 399, 393, 425, 286, 287, 288, 117)  # and ipc, which does for three
_ARM64 = 0xC00000B7, (279, 447, 194, 186, 190, 425, 217, 218, 219)
_BY_MACHINE = {"x86_64": (_X86_64, _I386), "aarch64": (_ARM64,)}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT = 0, 4
_X32_CALLS = 0x40000000
_ALLOW, _DENY = 0x7FFF0000, 0x00050000 | errno.ENOSYS


def call_filter() -> bytes:
    """Empty on a machine for which there is none. Calls of any other architecture are all denied."""
    steps: list[tuple[int, int, int, int]] = []  # operation, steps to skip if true and if false, operand
    for architecture, calls in _BY_MACHINE.get(os.uname().machine, ()):
        tests = [(_IF_AT_LEAST, _X32_CALLS), *((_IF_EQUAL, call) for call in calls)]
        steps += [(_LOAD, 0, 0, _ARCHITECTURE_AT), (_IF_EQUAL, 0, len(tests) + 3, architecture)]
        steps.append((_LOAD, 0, 0, _NUMBER_AT))
        steps += [(test, len(tests) - place, 0, operand) for place, (test, operand) in enumerate(tests)]
        steps += [(_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _DENY)]
    return b"".join(struct.pack("HBBI", *step) for step in steps and [*steps, (_RETURN, 0, 0, _DENY)])
