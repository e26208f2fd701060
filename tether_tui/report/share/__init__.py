"""A session for other people: a short account in Markdown, or the whole of it as one HTML page."""
