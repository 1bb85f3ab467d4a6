"""Works the report out again without Spark, and compares."""
import json
import sys
from pathlib import Path

lake, day = sys.argv[1:]
expected = []
for offset, region in enumerate(["eu", "us", "asia"]):
    amounts = [n * 37 % 5000 for n in range(offset, 100_000, 3) if n % 7]
    expected.append({"region": region, "orders": len(amounts), "cents": sum(amounts), "day": day})

parts = Path(lake, "report", day).glob("part-*.json")
found = [json.loads(line) for part in parts for line in part.read_text().splitlines()]
if len(found) != len(expected) or any(row not in found for row in expected):
    sys.exit(f"The report is wrong.\nExpected {expected}\nFound    {found}")
for row in expected:
    print("{day}  {region:<5} {orders:>6} orders {cents:>11,} cents".format(**row))
print("The report matches totals worked out without Spark.")
