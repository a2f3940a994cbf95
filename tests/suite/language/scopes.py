"""Applies a flat TextMate grammar to standard input, and prints `START END SCOPE` for each piece, in bytes."""

import json
import re
import sys

with open(sys.argv[1]) as file:
    rules = [(re.compile(rule.get("match", rule.get("begin")).encode()), rule) for rule in json.load(file)["patterns"]]
text, at = sys.stdin.buffer.read(), 0
while at < len(text):
    line_end = text.find(b"\n", at) % (len(text) + 1)
    matches = [(match, rule) for pattern, rule in rules if (match := pattern.search(text, at, line_end))]
    if not matches:
        at = line_end + 1
        continue
    match, rule = min(matches, key=lambda found: found[0].start())
    at = re.compile(rule["end"].encode()).search(text, match.end()).end() if "end" in rule else match.end()
    if "name" in rule:
        print(match.start(), at, rule["name"])
    for group, capture in rule.get("captures", {}).items():
        if match.group(int(group)):
            print(*match.span(int(group)), capture["name"])
