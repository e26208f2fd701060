"""The Seatbelt backend: the sandbox of macOS. It has rules for paths and ports, and no mounts."""
