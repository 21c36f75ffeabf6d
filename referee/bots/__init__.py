"""A bot from files to a connection: manifest, build, sandbox, process, gRPC server."""
