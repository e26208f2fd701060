"""Finding keys and passwords in text. Whatever is exported or committed goes through `mask_secrets`."""

import os
import re
from collections.abc import Iterable

MASK = "[masked]"

_KNOWN_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk|xai|gl(?:pat|dt|rt|cbt|imt|ptt|oas|soat|agent)|xox[a-z]|xapp|pypi)-(?=[\w-]{0,200}[A-Z0-9])[\w-]{12,}"
    r"|(?:[sr]k_live|[sr]k_test|gsk|gh[pousr]|github_pat|whsec)_\w{12,}"
    r"|(?:hf|npm|shp[a-z]{2}|do[opr]_v1)_[A-Za-z0-9]{20,}"
    r"|AIza[\w-]{20,}|A[KS]IA[A-Z0-9]{16}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,200}\.[\w-]{8,}+\.[\w-]*"
    r")"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{16,}",
    re.ASCII,
)
_WORD = r"(?:key|token|secret|pass(?:w(?:or)?d|phrase)|(?<=_)pass|(?-i:Pass)|pwd|credentials?|auth)"
_PLURAL = r"(?:(?<!token)s)?"
_ENDING = r"(?:[_-]?(?:base|value|hex|b64|base64|prod|live|v?\d)|(?-i:(?:_[A-Z\d]{1,20}){1,2}))?"
_NAME = _WORD + _PLURAL + _ENDING
_ASSIGNMENT = r"""(?:\\?["'])?\]?(?:: ?\w{1,9}(?= ?=))?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}"""
_AFTER_A_NAME = re.compile(
    rf"""(?P<name>{_NAME}{_ASSIGNMENT}(?:[\[(]\s{{0,20}}(?=["']))?|{_NAME}["'], ?(?=["'])"""
    rf"""|\bdefine\( ?["']\w{{0,40}}{_NAME}["'], ?|\b{_WORD} (?:is|was):? """
    rf"""|<\w{{0,20}}{_NAME}>|--[\w-]{{0,20}}{_NAME} |{_NAME}["']?\s{{1,20}}value[:=] ?"""
    r"""|\bsessionid=|setpassword\(|\bpassword (?=')|\blogin \S{1,80} password """
    r"""|\b(?:bearer|basic) |authorization["']?: ?["']?\w{1,12} )"""
    r"""(?:[bur]?\\?(?P<mark>["'`])(?P<quoted>(?:(?!\\?(?P=mark))[^\n]){4,500})(?=\\?(?P=mark))"""
    r"""|(?P<bare>(?>(?:[^\s"'`\\,;<>]|;(?=\w{1,80}+(?![ =(]))){6,500})))""",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"(://[^\s/:@]{0,200}:)(?!\d+[/?])[^\s/\"']{1,200}(?=@)|((?<=\s)(?:-u|--user) \w+:)\S{4,}"
    r"|(://)\w{20,200}(?=@)|(\b(?:mysql\w{0,5}|mariadb) [^\n]{0,80}?(?<= )-p)\S{4,}"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{32,}")
_TOKEN = re.compile(r"[\w-]{20,}", re.ASCII)
_RUN = re.compile(r"[a-z]+|[A-Z]+|\d+")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END|\Z)", re.DOTALL)
_BASE64_LINE = re.compile(r"(?<![\\\w])\+?[A-Za-z0-9/][A-Za-z0-9+/=]{15,}|(?<=\\n)[A-Za-z0-9+/=]{16,}")

_PASSWORD = re.compile(r"(?i:passw|passphrase|secret)|PASS\b")
_PLACEHOLDER = re.compile(r"\$\w+|\$?\{.*\}|\$\(.*|%\(.*|<.*>|\[masked\].*")
_PATH = re.compile(r"[~.]*(?:/[A-Za-z_.-]*\d{0,2}[a-z_.-]*)+")
_NAME_IN_CODE = re.compile(r"[A-Za-z_]+\d?(?:\.\w+)*[)\]}:]*")
_EXPRESSION = re.compile(r"[&*]?[A-Za-z_]+\d{0,3}(?:(?:\.|::|->)\w+)*[(\[{](?!\d+[A-Za-z]{2})|[(\[{=]")


def mask_secrets(text: str, known: Iterable[str] = ()) -> str:
    """By shape, by the `known` values, and by those of this process's own secret variables."""
    for secret in sorted([*known, *_from_environment()], key=len, reverse=True):
        text = text.replace(secret, MASK)

    text = _mask_certain(text)
    text = _TOKEN.sub(lambda word: MASK if _is_jumbled(word[0]) else word[0], text)
    return _LONG_WORD.sub(lambda word: MASK if _looks_random(word[0]) else word[0], text)


def holds_secret(text: str) -> bool:
    """A random word alone does not count, since generated code is full of those."""
    return _mask_certain(text) != text


def is_secret_entry(name: str, value: str) -> bool:
    """For a variable, or a field of a JSON object."""
    return re.search(rf"{_NAME}$", name, re.IGNORECASE) is not None and _could_be_key(value)


def _from_environment() -> list[str]:
    values = (value for name, value in os.environ.items() if is_secret_entry(name, value))
    return [value for value in values if not os.path.isdir(value)]


def _mask_certain(text: str) -> str:
    text = _PRIVATE_KEY.sub(lambda block: _BASE64_LINE.sub(_keep_diff_sign, block[0]), text)
    text = _KNOWN_SHAPES.sub(MASK, text)
    text = _LOGIN.sub(lambda login: login[login.lastindex or 0] + MASK, text)
    return _mask_named(text)


def _mask_named(text: str) -> str:
    pieces = []
    masked_to = 0
    at = 0
    while found := _AFTER_A_NAME.search(text, at):
        # A value that is no secret may still hold one, as in `token = login(password="...")`.
        at = found.end("name")
        if _is_secret_value(found):
            start, at = found.span("quoted" if found["quoted"] else "bare")
            pieces += [text[masked_to:start], MASK]
            masked_to = at

    return "".join([*pieces, text[masked_to:]])


def _is_secret_value(found: re.Match[str]) -> bool:
    name = found["name"]
    value = found["quoted"] or found["bare"]

    # A variable in a shell or an env file has a literal value, even with no quotes.
    is_literal = bool(found["quoted"]) or (name.isupper() and name.endswith(("=", ": ")))
    if _PLACEHOLDER.fullmatch(value) or (not is_literal and _EXPRESSION.match(value)):
        return False

    # `token = "word"` is usually a parser's. A password may be any word.
    if is_literal and _PASSWORD.search(name) and ("," not in name or name.startswith("define")):
        return True

    return any(character.isdigit() for character in value) and _could_be_key(value)


def _could_be_key(value: str) -> bool:
    """Not a path, as in `PWD`, a plain word, or a dotted name in code."""
    is_other = any(pattern.fullmatch(value) for pattern in (_PLACEHOLDER, _PATH, _NAME_IN_CODE))
    return len(value) >= 8 and " " not in value and not is_other


def _keep_diff_sign(line: re.Match[str]) -> str:
    return f"+{MASK}" if line[0].startswith("+") else MASK


def _is_jumbled(word: str) -> bool:
    """A key of any vendor goes from small letters to capitals to digits far more often than a name does."""
    runs = _RUN.findall(word)
    has_all = all(any(map(kind, runs)) for kind in (str.islower, str.isupper, str.isdigit))
    return has_all and 2 * len(runs) >= len(word)


def _looks_random(word: str) -> bool:
    """Commit hashes have one letter case, and long names in code have few digits."""
    return word not in (word.lower(), word.upper()) and len(re.findall(r"\d+", word)) >= 3
