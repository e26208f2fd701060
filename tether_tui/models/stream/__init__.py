"""From the bytes of a streamed response to a `Reply`."""
