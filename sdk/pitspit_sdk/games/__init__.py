"""Cards and the rules of both games: no I/O, no clock, no gRPC. Private; see `pitspit_sdk.pits`."""
