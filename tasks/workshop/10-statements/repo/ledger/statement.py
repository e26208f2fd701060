import csv
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from ledger.amounts import parse_amount


@dataclass(frozen=True)
class Transaction:
    day: date
    payee: str
    amount: Decimal


def read_statement(text):
    """The transactions of a CSV export, oldest first."""
    transactions = [
        Transaction(date.fromisoformat(row["Date"]), row["Payee"], parse_amount(row["Amount"]))
        for row in csv.DictReader(text.strip().splitlines())
    ]
    return sorted(transactions, key=lambda transaction: transaction.day)
