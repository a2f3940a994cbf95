"""Finds spikes in a signal with an L1 program, through ctypes.

First: l1c build spikes.l1 --emit shared -o libspikes.so --header spikes.h
"""

import ctypes
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
DONE, FULL, FAULT = range(3)


class Spike(ctypes.Structure):
    _fields_ = (("index", ctypes.c_uint64), ("deviations", ctypes.c_double))


class Cursor(ctypes.Structure):
    _fields_ = (("next", ctypes.c_void_p), ("end", ctypes.c_void_p))


class Io(ctypes.Structure):
    _fields_ = (("reading", Cursor), ("spike", Cursor))


def cursor(buffer: ctypes.Array[ctypes.c_double] | ctypes.Array[Spike]) -> Cursor:
    start = ctypes.addressof(buffer)
    return Cursor(start, start + ctypes.sizeof(buffer))


def state_size() -> int:
    header = (HERE / "spikes.h").read_text(encoding="utf-8")
    return int(re.findall(r"#define SPIKES_MAIN_STATE_SIZE (\d+)", header)[0])


def find_spikes(values: Sequence[float]) -> Iterator[tuple[int, float]]:
    """Gives the index of each spike, and its size in standard deviations."""
    library = ctypes.CDLL(str(HERE / "libspikes.so"))
    state = (ctypes.c_uint64 * (state_size() // 8))()
    library.spikes_main_init(state)

    readings = (ctypes.c_double * len(values))(*values)
    spikes = (Spike * 256)()
    io = Io(reading=cursor(readings))
    status = FULL
    while status == FULL:
        io.spike = cursor(spikes)
        status = library.spikes_main_run(state, ctypes.byref(io))
        count = (io.spike.next - ctypes.addressof(spikes)) // ctypes.sizeof(Spike)
        yield from ((spike.index, spike.deviations) for spike in spikes[:count])
    if status == FAULT:
        _kind, line, column = (ctypes.c_uint32 * 3).from_buffer(state)
        message = f"a fault at spikes.l1:{line}:{column}"
        raise ArithmeticError(message)


def main() -> None:
    signal = [20 + math.sin(index / 3) for index in range(100_000)]
    signal[31_415] += 9
    signal[77_000] -= 6
    for index, deviations in find_spikes(signal):
        print(f"reading {index} is {deviations:.1f} deviations out")


if __name__ == "__main__":
    main()
