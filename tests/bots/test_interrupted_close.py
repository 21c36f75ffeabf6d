import signal

import pytest
import trio

from referee.bots.runtime.grpc_transport import GrpcTransport


def test_ctrl_c_waits_until_a_grpc_server_has_shut_down():
    stopped = []

    async def close_during_ctrl_c():
        transport = GrpcTransport(None, "spit")
        real_stop = transport._server.stop

        def interrupted_stop(grace):
            signal.raise_signal(signal.SIGINT)
            stopped.append(True)
            return real_stop(grace)

        transport._server.stop = interrupted_stop
        transport.close()
        await trio.sleep_forever()

    # trio handles Ctrl-C only if it finds Python's own handler.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            trio.run(close_during_ctrl_c)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert stopped
