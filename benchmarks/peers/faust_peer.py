"""Benchmark workloads for Faust compiled to C++. Needs `faust`, `g++` and the standard library.

Usage: python faust_peer.py <poly|fm|saw> OUT.wav

The times cover the compiled program (start-up, rendering and writing the file), but not
compiling it. Faust has no partitioned convolution, so there is no reverb workload.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

from common import child_cpu

GROUP = 8  # voices per DSP instance
FAUST_FLAGS = ["-vec", "-vs", "8"]
CXX_FLAGS = ["-O3", "-march=" + os.environ.get("SYNTHAUDIO_CPU", "native"), "-ffast-math"]

# Every voice has its own controls, so the compiler cannot share work between voices.
# The host sets them once per 64-frame block.
VOICE = """
import("stdfaust.lib");
process = par(i, {group}, hgroup("%2i", voice)) :> _, _;
voice = source * en.adsr(0.01, 0.1, 0.6, 0.1, gate) <: *(cos(pan) / 64), *(sin(pan) / 64);
gate = nentry("gate", 0, 0, 1, 1);
hz = nentry("hz", 440, 20, 20000, 0.001);
pan = nentry("pan", 0, 0, 2, 0.001);
age = nentry("age", 0, 0, 1, 0.001);
source = {source};
"""
SOURCES = {
    "poly": "os.sawtooth(hz) : fi.resonlp(4000 * pow(0.1, age / 0.5), 2, 1)",
    "fm": "os.osc(hz + 3 * hz * exp(-age / 0.2) * os.osc(2 * hz))",
}
SAW = """
import("stdfaust.lib");
process = 0.5 * os.sawtooth(select3(int(ba.time / 96000), 440, 2093, 4186)) <: _, _;
"""

HOST = r"""
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>
#include <xmmintrin.h>
#include <faust/dsp/dsp.h>
#include <faust/gui/DecoratorUI.h>
#include <faust/gui/meta.h>
#include "patch.h"

struct Controls : GenericUI {
    std::map<std::string, std::vector<float*>> zones;
    void addNumEntry(const char* name, float* zone, float, float, float, float) override {
        zones[name].push_back(zone);
    }
};

int main(int, char** argv) {
    _mm_setcsr(_mm_getcsr() | 0x8040);  // flush denormals to zero
    std::vector<mydsp> instances(INSTANCES);
    Controls controls;
    mydsp::classInit(48000);
    for (auto& instance : instances) {
        instance.instanceInit(48000);
        instance.buildUserInterface(&controls);
    }
    auto &gate = controls.zones["gate"], &hz = controls.zones["hz"];
    auto &pan = controls.zones["pan"], &age = controls.zones["age"];

    FILE* file = fopen(argv[1], "wb");
    if (!file) return perror(argv[1]), 1;
    const uint32_t header[] = {0x46464952, 36 + FRAMES * 8, 0x45564157, 0x20746d66, 16,
                               0x00020003, 48000, 48000 * 8, 0x00200008, 0x61746164, FRAMES * 8};
    fwrite(header, sizeof header, 1, file);

    for (int frame = 0; frame < FRAMES; frame += 64) {
        int note = frame / 24000, offset = frame % 24000;
        for (size_t v = 0; v < gate.size(); v++) {
            if (offset == 0) {
                *hz[v] = 440 * std::pow(2.0, (36 + int(7 * v + 5 * note) % 48 - 69) / 12.0);
                *pan[v] = M_PI / 2 * v / 63;
            }
            *gate[v] = offset < 19200;
            *age[v] = offset / 48000.0f;
        }
        float left[64], right[64], mix[128] = {}, *outputs[] = {left, right};
        for (auto& instance : instances) {
            instance.compute(64, nullptr, outputs);
            for (int i = 0; i < 64; i++) mix[2 * i] += left[i], mix[2 * i + 1] += right[i];
        }
        fwrite(mix, sizeof mix, 1, file);
    }
    return fclose(file);
}
"""


def build(workload, folder):
    """Compile the workload and return the program's path."""
    if workload in SOURCES:
        code = VOICE.format(group=GROUP, source=SOURCES[workload])
        instances, frames = 64 // GROUP, 30 * 48000
    elif workload == "saw":
        code, instances, frames = SAW, 1, 6 * 48000
    else:
        sys.exit(__doc__)
    for name, text in (("patch.dsp", code), ("host.cpp", HOST)):
        with open(os.path.join(folder, name), "w") as file:
            file.write(text)
    defines = [f"-DINSTANCES={instances}", f"-DFRAMES={frames}"]
    subprocess.run(["faust", *FAUST_FLAGS, "patch.dsp", "-o", "patch.h"], cwd=folder, check=True)
    subprocess.run(["g++", *CXX_FLAGS, *defines, "host.cpp", "-o", "host"], cwd=folder, check=True)
    return os.path.join(folder, "host")


def main(workload, out):
    with tempfile.TemporaryDirectory() as folder:
        program = build(workload, folder)
        cpu, wall = child_cpu(), time.perf_counter()
        subprocess.run([program, out], check=True)
        cpu, wall = child_cpu() - cpu, time.perf_counter() - wall
    print(json.dumps({"cpu_s": cpu, "wall_s": wall}))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
