"""Noticing a reply that says one thing without end."""

_STRIDE = 250
_REPEATS = 6
_LONGEST_PHRASE = 1500


class RepetitionWatch:
    """Looks at fixed offsets, so the cost is linear and the verdict does not depend on the deltas' sizes.

    `span` is how many characters the repeats must fill. Code repeats itself more than prose does.
    """

    def __init__(self, span: int) -> None:
        self.looping = False
        self._span = span
        self._tail = ""
        self._unchecked = ""

    def admit(self, text: str) -> str:
        """`text`, up to the point at which the loop became certain."""
        if self.looping:
            return ""
        seen = len(self._unchecked)
        fresh = self._unchecked + text
        checked = len(fresh) - len(fresh) % _STRIDE
        for end in range(_STRIDE, checked + 1, _STRIDE):
            self._tail = (self._tail + fresh[end - _STRIDE : end])[-self._span - _REPEATS * _LONGEST_PHRASE :]
            if self._is_periodic():
                self.looping = True
                return text[: end - seen]
        self._unchecked = fresh[checked:]
        return text

    def _is_periodic(self) -> bool:
        tail, sample = self._tail, self._span // 2
        earlier = tail.rfind(tail[-sample:], -sample - _LONGEST_PHRASE, -1)
        period = len(tail) - sample - earlier
        length = max(self._span, _REPEATS * period)
        return earlier >= 0 and len(tail) >= length and tail[period - length :] == tail[-length:-period]
