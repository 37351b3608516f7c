#!/usr/bin/env python3
"""Ask Storm's symbolic engine, which runs on Sylvan, how many states a PRISM model reaches.

Prints the count, and the seconds that reading and building took, as JSON.
"""

import json
import sys
import time

import stormpy  # type: ignore[import-untyped, import-not-found, unused-ignore]


def main() -> None:
    started = time.perf_counter()
    program = stormpy.parse_prism_program(sys.argv[1], prism_compatibility=True)
    states = stormpy.build_symbolic_model(program).nr_states
    print(json.dumps({"states": states, "seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
