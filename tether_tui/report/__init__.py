"""Sessions and judgements, drawn as styled lines, text, Markdown, HTML or JSON."""
