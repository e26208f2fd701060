from collections import Counter

from traffic.entries import read_entries


def requests_by_hour(lines):
    return Counter(entry.when.strftime("%Y-%m-%d %H:00") for entry in read_entries(lines))


def busiest_hour(lines):
    counts = requests_by_hour(lines)
    return max(sorted(counts), key=counts.get, default=None)


def error_rate(lines):
    statuses = [entry.status for entry in read_entries(lines)]
    return sum(status >= 500 for status in statuses) / len(statuses) if statuses else 0.0
