from collections import Counter

from shares import split


class Tab:
    def __init__(self):
        self._balances = Counter()

    def add_bill(self, payer, cents, sharers):
        shares = split(cents, len(sharers))
        self._balances[payer] += cents
        for name, share in zip(sharers, shares, strict=True):
            self._balances[name] -= share

    def balances(self):
        return dict(self._balances)
