"""Styled lines, and what draws any text: wrapping, syntax, Markdown, diffs and scrolling."""
