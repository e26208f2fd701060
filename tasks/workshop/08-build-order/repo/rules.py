def parse_rules(text):
    """Lines such as `app: main.o util.o`, as a dict of each target's dependencies."""
    rules = {}
    for line in text.splitlines():
        line = line.partition("#")[0].strip()
        if line:
            target, _, dependencies = line.partition(":")
            rules.setdefault(target.strip(), []).extend(dependencies.split())
    return rules
