"""Both ends of the protocol. The referee and the client share this code. Bots should not import it."""
