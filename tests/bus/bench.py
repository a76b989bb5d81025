"""A board made of cocotbext-axi's bus models, around the kernel's Verilog in Icarus.

Usage: bench.py RTL_FOLDER BUILD_FOLDER. It serves one request a line, a JSON list of a method of
`Board` and its arguments, and answers each on a line that starts with `ANSWER`.
"""

import json
import logging
import random
import sys
import warnings
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_runner
from cocotbext.axi import (
    AddressSpace,
    AxiBus,
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiSlave,
    MemoryRegion,
)

TOP = "ilufab_kernel"
PAGE = 4096
RESET_CYCLES = 16
OUTSTANDING = 16

# What the kernel drives, and must hold from VALID until READY.
BURST = ["ADDR", "LEN", "SIZE", "BURST", "ID"]
MASTER_CHANNELS = {"AR": BURST, "AW": BURST, "W": ["DATA", "STRB", "LAST"]}
SLAVE_CHANNELS = {"R": ["DATA", "RESP"], "B": ["RESP"]}


def pauses(seed):
    """Mostly short stalls, and now and then one that backs up the kernel's queues."""
    chance = random.Random(seed)
    while True:
        yield from [False] * chance.randrange(1, 8)
        yield from [True] * chance.randrange(80 if chance.random() < 0.03 else 4)


class Handshake:
    """Checks one channel at each clock edge. The bus models check the bursts."""

    def __init__(self, dut, name, payload):
        self.name = name
        self.valid = getattr(dut, name + "VALID")
        self.ready = getattr(dut, name + "READY")
        self.payload = [getattr(dut, name + field) for field in payload]
        self.offered = None
        self.stalls = 0

    def check(self):
        if not int(self.valid.value):
            assert self.offered is None, f"{self.name}VALID fell before READY"
            return
        payload = [int(signal.value) for signal in self.payload]
        assert self.offered in (None, payload), f"{self.name} changed before READY"
        self.offered = None if int(self.ready.value) else payload
        self.stalls += self.offered is not None

    def check_reset(self):
        self.offered = None
        assert not int(self.valid.value), f"{self.name}VALID is high in reset"


class Board:
    def __init__(self, dut):
        self.dut = dut
        resetting = {"reset": dut.ap_rst_n, "reset_active_level": False}
        bus = AxiLiteBus.from_prefix(dut, "s_axi_control")
        self.control = AxiLiteMaster(bus, dut.ap_clk, **resetting)
        self.handshakes = self.watch("s_axi_control", SLAVE_CHANNELS)
        self.spaces, self.buffers, models = [], [], [self.control]
        self.allocated = 0
        while hasattr(dut, (port := f"m_axi_gmem{len(self.spaces)}") + "_ARVALID"):
            # Anything outside the port's own buffers gets an error response.
            space = AddressSpace(2**64)
            bus = AxiBus.from_prefix(dut, port)
            memory = AxiSlave(bus, dut.ap_clk, target=space, **resetting)
            memory.read_if.ar_channel.queue_occupancy_limit = OUTSTANDING
            memory.write_if.aw_channel.queue_occupancy_limit = OUTSTANDING
            self.spaces.append(space)
            self.handshakes += self.watch(port, MASTER_CHANNELS)
            models.append(memory)

        channels = []
        for model in models:
            reads, writes = model.read_if, model.write_if
            channels += [reads.ar_channel, reads.r_channel]
            channels += [writes.aw_channel, writes.w_channel, writes.b_channel]
        self.pauses = [(it, pauses(seed)) for seed, it in enumerate(channels)]

    def watch(self, port, channels):
        return [Handshake(self.dut, f"{port}_{n}", it) for n, it in channels.items()]

    async def every_cycle(self):
        edges_in_reset = 0
        while True:
            await RisingEdge(self.dut.ap_clk)
            for channel, pattern in self.pauses:
                channel.pause = next(pattern)
            edges_in_reset = 0 if self.dut.ap_rst_n.value == 1 else edges_in_reset + 1
            for handshake in self.handshakes:
                if edges_in_reset == 0:
                    handshake.check()
                elif edges_in_reset > 1:  # The reset is synchronous.
                    handshake.check_reset()

    async def reset(self):
        self.dut.ap_rst_n.value = 0
        await self.run(RESET_CYCLES)
        self.dut.ap_rst_n.value = 1
        await self.run(1)

    async def reset_when_busy(self):
        """Resets in the middle of a write burst."""
        while not any(it.name.endswith("_W") and it.offered for it in self.handshakes):
            await self.run(1)
        await self.reset()

    async def run(self, cycles):
        await ClockCycles(self.dut.ap_clk, cycles)

    async def free(self):
        for space in self.spaces:
            space.regions.clear()
        self.buffers.clear()

    async def allocate(self, channel, words):
        """Both halves of the address matter, and it is aligned to a page and no more."""
        self.allocated += 1
        address = self.allocated * (2**32 + 3 * PAGE)
        self.buffers.append(MemoryRegion(8 * words))
        self.spaces[channel].register_region(self.buffers[-1], address)
        return address

    async def write(self, buffer, start, words):
        await self.buffers[buffer].write_qwords(8 * start, words)

    async def read(self, buffer, start, count):
        return await self.buffers[buffer].read_qwords(8 * start, count)

    async def write_register(self, offset, value):
        answer = await self.control.write(offset, value.to_bytes(4, "little"))
        assert answer.resp == AxiResp.OKAY

    async def read_register(self, offset):
        answer = await self.control.read(offset, 4)
        assert answer.resp == AxiResp.OKAY
        return int.from_bytes(answer.data, "little")

    async def stalls(self):
        """For each kind of channel, the cycles in which the kernel had to hold an offer."""
        totals = dict.fromkeys([*MASTER_CHANNELS, *SLAVE_CHANNELS], 0)
        for handshake in self.handshakes:
            totals[handshake.name.rsplit("_", 1)[1]] += handshake.stalls
        return totals


@cocotb.test()
async def serve(dut):
    logging.getLogger(f"cocotb.{TOP}").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="cocotbext")
    dut.ap_rst_n.value = 0
    board = Board(dut)
    Clock(dut.ap_clk, 10, "ns").start(start_high=False)
    cocotb.start_soon(board.every_cycle())
    await board.reset()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        answer = await getattr(board, method)(*arguments)
        print("ANSWER", json.dumps(answer), flush=True)


if __name__ == "__main__":
    runner = get_runner("icarus")
    sources = sorted(Path(sys.argv[1]).glob("*.v"))
    runner.build(sources=sources, hdl_toplevel=TOP, build_dir=sys.argv[2])
    runner.test(test_module=Path(__file__).stem, hdl_toplevel=TOP)
