def merged(base, changes):
    """A new dict with `changes` laid over `base`, table by table. Neither argument is altered."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        else:
            result[key] = value
    return result


def nested(dotted_key, value):
    """`nested("a.b", 1)` is `{"a": {"b": 1}}`."""
    for key in reversed(dotted_key.split(".")):
        value = {key: value}
    return value
