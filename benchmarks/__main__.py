"""python -m benchmarks [NAME ...] [--chart FILE]"""

import argparse
import os
import platform
from importlib import import_module

from tests.offline import TELEMETRY_OFF

ALL = [
    "peers",
    "calls",
    "stages",
    "servers",
    "startup",
    "definitions",
    "scaling",
    "bad_input",
    "openapi",
]

os.environ.update(TELEMETRY_OFF)
parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(ALL)}")
parser.add_argument("--chart", metavar="FILE", help="draw the ratios of `calls` as a picture")
args = parser.parse_args()
if unknown := set(args.names) - set(ALL):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in args.names or ALL:
    print(f"\n## {name}\n", flush=True)
    result = import_module(f"benchmarks.{name}").run()
    if name == "calls" and args.chart:
        import_module("benchmarks.chart").draw(result, args.chart)
