#!/usr/bin/env python3
"""Ask Storm, in its sound mode, for the chance of meeting the label "goal" in a PRISM model.

Prints the chance at each initial state, and the seconds that building and solving took, as JSON.
"""

import json
import sys
import time

import stormpy  # type: ignore[import-untyped, import-not-found, unused-ignore]


def main() -> None:
    started = time.perf_counter()
    program = stormpy.parse_prism_program(sys.argv[1], prism_compatibility=True)
    properties = stormpy.parse_properties('P=? [F "goal"]', program)
    model = stormpy.build_model(program, properties)
    result = stormpy.model_checking(
        model, properties[0], only_initial_states=True, environment=stormpy.environments.sound()
    )
    chances = [result.get_value(state) for state in model.initial_states]
    print(json.dumps({"chances": chances, "seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
