"""Models: the protocol, the client for OpenAI-compatible servers, and stand-ins that need no server."""
