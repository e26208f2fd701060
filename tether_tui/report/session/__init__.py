"""One session: its transcript, gate, status, verdict and trace."""
