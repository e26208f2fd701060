"""Models: the protocol, the client for servers, and stand-ins that need no server."""
