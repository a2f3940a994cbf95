"""Finds spikes in a signal with an L1 program. First: l1c build spikes.l1 --emit python"""

import numpy as np
import spikes


def main() -> None:
    seconds = np.arange(100_000)
    signal = 20 + np.sin(seconds / 3)
    signal[31_415] += 9
    signal[77_000] -= 6

    times = np.datetime64("2024-03-01T00:00:00") + seconds
    found = spikes.Main(threshold=4).run(reading={"at": times, "value": signal})["spike"]
    for at, deviations in zip(found["at"].astype("datetime64[s]"), found["deviations"], strict=True):
        print(f"the reading at {at} is {deviations:.1f} deviations out")


if __name__ == "__main__":
    main()
