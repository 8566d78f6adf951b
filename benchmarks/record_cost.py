"""Times what `flagsweep record` adds to a launch that it lets pass, and to one with 1 GiB of buffers."""

import statistics
import tempfile
from pathlib import Path

from harness import HERE, command_line, timed

REPEATS = 3


def launch_seconds(printed: str) -> tuple[float, float]:
    tiny, large = printed[printed.index("seconds") :].split()[1:3]
    return float(tiny), float(large)


def main() -> None:
    options = command_line(__doc__).parse_args()
    source = HERE / "recording/launches.cu"
    added, large, whole = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "launches"
        timed(["nvcc", source, "-o", program])
        for repeat in range(REPEATS):
            alone = launch_seconds(timed([program])[1])
            record = ["record", "--out", f"{scratch}/{repeat}", "--kernel", "divide", "--source", str(source)]
            seconds, printed = timed([options.flagsweep, *record, "--", program])
            if "own bits in 1 of 1 case" not in printed:
                raise SystemExit(f"the recording did not prove itself:\n{printed}")
            watched = launch_seconds(printed)
            print(f"a tiny launch takes {alone[0] * 1e6:.2f} us alone, and {watched[0] * 1e6:.2f} us under record")
            added.append(watched[0] - alone[0])
            large.append(watched[1])
            whole.append(seconds)
    print(f"a launch that is not recorded costs {statistics.median(added) * 1e6:.2f} us more")
    print(f"recording a launch with 1 GiB of buffers takes {statistics.median(large):.2f} s")
    print(f"the whole command, with its proof, takes {statistics.median(whole):.2f} s")


if __name__ == "__main__":
    main()
