"""Pins the DSPs of a lane in a flat Yosys netlist: floorplan.py NETLIST.json

Left to itself, the placer scatters a multiplier's nine DSPs over rows that lie 24 tiles apart.
Here each row of the block gets one row of the die, and each multiplier adjacent sites in it.
"""

import json
import sys
from pathlib import Path

DSP_ROWS = [10, 34, 58]
# An ECP5-85k has groups of four multipliers, with a gap at the die's centre.
GROUP_COLUMNS = [*range(4, 59, 9), *range(69, 115, 9)]
SITES = [(x + offset, offset) for x in GROUP_COLUMNS for offset in (0, 1, 4, 5)]
FIRST_SITES = [8, 22, 35]
DSPS_OF_A_MULTIPLIER = 9


def main() -> None:
    path = Path(sys.argv[1])
    netlist = json.loads(path.read_text())
    cells = netlist["modules"]["proxy"]["cells"]
    # Names begin with the instance's path, so they sort by row and then by multiplier.
    dsps = sorted(name for name, cell in cells.items() if cell["type"] == "MULT18X18D")
    places = [
        f"X{x}/Y{y}/MULT18_{index}"
        for y in DSP_ROWS
        for first in FIRST_SITES
        for x, index in SITES[first : first + DSPS_OF_A_MULTIPLIER]
    ]
    for name, place in zip(dsps, places, strict=True):
        cells[name]["attributes"]["BEL"] = place
    path.write_text(json.dumps(netlist))


if __name__ == "__main__":
    main()
