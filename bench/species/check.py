"""A command for --check: the answer's result must be the expected number."""

import os
import re
import sys

NUMBER = r"-?\d+(?:\.\d+)?"


def result_of(task: str, answer: str) -> float | None:
    """The last number, unless it only repeats a condition, as 560 does in "7 servers for 560 users"."""
    given = re.findall(NUMBER, task)
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", answer)
    plain = re.sub(r"(?m)^\d\. (?=\w)", "", plain)  # The numbers of a list's items.
    stated = re.findall(rf"(\b(?:for|in|after|of|serve|handle) )?(?<![\w.])({NUMBER})", plain)
    results = [number for condition, number in stated if not (condition and number in given)]
    return float(results[-1]) if results else None


if __name__ == "__main__":
    result = result_of(os.environ["HOLOBIONT_TEXT"], sys.stdin.read())
    print(int(result == float(os.environ["HOLOBIONT_EXPECTED"])))
