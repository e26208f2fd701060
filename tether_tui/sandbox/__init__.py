"""Where commands run: bubblewrap, a container, or a plain subprocess."""
