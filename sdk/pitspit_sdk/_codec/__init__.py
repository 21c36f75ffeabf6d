"""Between the SDK's values and protobuf messages. The referee and the client both use it."""
