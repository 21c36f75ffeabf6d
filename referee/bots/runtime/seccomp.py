"""The system calls that a sandbox denies, as a seccomp filter for the kernel.

Each of these calls could hold memory that no process is charged for, or reach the keyring that the bot shares
with the referee. They fail as they would on a kernel that lacks them, which language runtimes can handle.

The launcher imports this module every time a bot starts, so it must import very little.
"""

import errno
import os
import struct

# The kernel's ids for architectures (AUDIT_ARCH_*).
_X86_64 = 0xC000003E
_I386 = 0x40000003
_ARM64 = 0xC00000B7
_ARCHITECTURES_BY_MACHINE = {"x86_64": (_X86_64, _I386), "aarch64": (_ARM64,)}

# The numbers of memfd_create, memfd_secret, shmget, msgget, semget, io_uring_setup, add_key, request_key and
# keyctl. On i386 the last number is ipc, which can do the work of shmget, msgget and semget.
_DENIED_CALLS = {
    _X86_64: (319, 447, 29, 68, 64, 425, 248, 249, 250),
    _I386: (356, 447, 395, 399, 393, 425, 286, 287, 288, 117),
    _ARM64: (279, 447, 194, 186, 190, 425, 217, 218, 219),
}
# The calls of the x32 interface have numbers from here up. All of them are denied.
_FIRST_X32_CALL = 0x40000000

# The operations of classic BPF, which is the language of a filter.
_LOAD = 0x20
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_AT_LEAST = 0x35
_RETURN = 0x06
# Offsets into the kernel's description of a call (struct seccomp_data).
_CALL_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
# What a filter can return.
_ALLOW = 0x7FFF0000
_DENY = 0x00050000 | errno.ENOSYS


def system_call_filter() -> bytes:
    """Return the filter for this machine, or b"" if there is none for this kind of machine.

    The filter denies every call of an architecture that it does not know.
    """
    architectures = _ARCHITECTURES_BY_MACHINE.get(os.uname().machine)
    if architectures is None:
        return b""
    instructions = []
    for architecture in architectures:
        checks = _check_call_number(_DENIED_CALLS[architecture])
        instructions.append(_instruction(_LOAD, _ARCHITECTURE_OFFSET))
        instructions.append(_instruction(_JUMP_IF_EQUAL, architecture, skip_if_false=len(checks)))
        instructions += checks
    instructions.append(_instruction(_RETURN, _DENY))
    return b"".join(instructions)


def _check_call_number(denied_calls: tuple[int, ...]) -> list[bytes]:
    """Return the instructions that deny these calls and the x32 calls, and allow all others."""
    tests = [(_JUMP_IF_AT_LEAST, _FIRST_X32_CALL)]
    tests += [(_JUMP_IF_EQUAL, call) for call in denied_calls]
    instructions = [_instruction(_LOAD, _CALL_NUMBER_OFFSET)]
    for index, (operation, operand) in enumerate(tests):
        # A match skips the remaining tests and the instruction that allows the call.
        instructions.append(_instruction(operation, operand, skip_if_true=len(tests) - index))
    instructions.append(_instruction(_RETURN, _ALLOW))
    instructions.append(_instruction(_RETURN, _DENY))
    return instructions


def _instruction(operation: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    """Encode one instruction. A jump skips the given number of the instructions that follow it."""
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, operand)
