"""Telling from a worker's words whether it waits for the user's answer."""

import re

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LIST_ITEM = re.compile(r"\s*([-*•]|\(?\w[.)])\s")
_QUESTION = re.compile(r"[^.!?？。\n]*(\?+(?=[*_\"')]*(\s|$))|？)")
_OFFER = re.compile(
    r"(?i)(would you like|do you want|want) me to|(shall|should|can) i (also|commit|open|push)|anything else"
    r"|let me know|(does|is) (that|this) (look|work|help|ok|all|what)|sounds? good"
)


def asks_a_question(said: str, *, has_worked: bool) -> bool:
    """Only the end of what it said counts. After work, an offer to do more needs no answer."""
    paragraphs = [part for part in re.split(r"\n\s*\n", _CODE.sub("code", said)) if part.strip()]
    prose = [index for index, part in enumerate(paragraphs) if not _LIST_ITEM.match(part)]
    start = prose[-2:][0] if prose else 0

    questions = [found[0] for found in _QUESTION.finditer("\n".join(paragraphs[start:]))]
    if has_worked:
        questions = [each for each in questions if not _OFFER.search(each) or " or " in each]
    return bool(questions)
