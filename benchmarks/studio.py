"""How soon the studio is heard, from an event on its page in Chromium to the sound's first block.

python benchmarks/studio.py [--runs 9]

The disk cache starts empty, so no kernel has been compiled before. Each time is given as the
block leaves the page, and then with the browser's own estimate of its device's latency.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from studio_tools import Server, Studio, chromium

TIMED = """async (element, value) => {
  heard.length = 0;
  const start = performance.now();
  if (value === null) element.click();
  else element.value = value, element.dispatchEvent(new Event("input"));
  while (!heard.length) await new Promise((resolve) => setTimeout(resolve, 10));
  const [context] = sounding;
  return [heard[0].at - start, 1000 * (context.baseLatency + context.outputLatency)];
}"""
FILTERS = "lowpass", "bandpass", "highpass"
SHAPES = "tanh(sound)", "sin(sound)", "clip(sound, -0.5, 0.5)", "abs(sound)", "sound * abs(sound)"
BROWSED = "coin", "jump", "hit", "kick", "snare", "bell", "footstep", "explosion", "necromancer"


def milliseconds(studio: Studio, element, value: str | None) -> list[float]:
    studio.settle()
    studio.button("Stop").click()
    studio.wait_for_silence()
    return element.evaluate(TIMED, value)


def report(what: str, times: list[list[float]], goal: int | None = None) -> None:
    made, middle = [each[0] for each in times], statistics.median(map(sum, times))
    verdict = f"; the goal of {goal} is {'met' if middle <= goal else 'MISSED'}" if goal else ""
    spread = f"median {statistics.median(made):.0f} ms, most {max(made):.0f}"
    print(f"{what}: {spread}; {middle:.0f} with the device{verdict}", flush=True)


def measure(studio: Studio, runs: range) -> None:
    text, slider = studio.text.input_value(), studio.slider("power")
    report("A param", [milliseconds(studio, slider, f"{(n + 1) / 16}") for n in runs], 50)
    numbers = [text.replace("5.5 *", f"{6 + n / 7:.2f} *") for n in runs]
    report("A number in laser", [milliseconds(studio, studio.text, t) for t in numbers], 300)
    graphs = [
        text.replace('"sound *', f'"{SHAPES[n % 5]} *').replace("highpass", FILTERS[n % 3])
        for n in runs
    ]
    report("The graph of laser", [milliseconds(studio, studio.text, t) for t in graphs], 300)
    rows = [studio.page.get_by_role("listbox").get_by_text(n, exact=True) for n in BROWSED]
    for what in "A bundled preset, the first time", "A bundled preset, again":
        report(what, [milliseconds(studio, row, None) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9, choices=range(1, 16), metavar="1..15")
    runs = range(parser.parse_args().runs)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SYNTHAUDIO_CACHE"] = str(Path(scratch, ".cache"))
        with Server(scratch, "laser", "--port", "0") as server, chromium() as browser:
            measure(Studio(browser).open(server.address), runs)


if __name__ == "__main__":
    main()
