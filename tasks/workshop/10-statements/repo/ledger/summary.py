from itertools import groupby

from ledger.statement import read_statement


def by_month(transactions):
    """Transactions that are in order of date, as one list for each calendar month that has any."""
    return [list(group) for _, group in groupby(transactions, key=lambda each: each.day.month)]


def monthly_summary(text):
    """A line for each month, with its net amount and the balance at its end."""
    lines = []
    balance = 0
    for month in by_month(read_statement(text)):
        net = sum(transaction.amount for transaction in month)
        balance += net
        lines.append(f"{month[0].day:%Y-%m} {net:+.2f} {balance:.2f}")
    return lines
