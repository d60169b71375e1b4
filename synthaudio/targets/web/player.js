// These are the export's public classes. The same module is also the player's AudioWorklet.
import { PRESET } from "./preset.js";
import { Controls, openingFor } from "./controls.js";
import { Core, unpacked } from "./core.js";
import { stateOf } from "./state.js";
import { number } from "./wire.js";

const PROCESSOR = `synthaudio ${import.meta.url}`;
const MOST_EVENTS = 4096;
const LATENCY = 0.02; // seconds; at its least, a browser leaves a gap now and then
const BLOCKS_A_REPORT = 4;
const GESTURES = ["pointerup", "keydown", "touchend"];

/** @type {(rate: number, source: any) => Promise<BufferSource>} */
async function bytesFor(rate, source = new URL(`${PRESET.file}.${rate}.wasm`, import.meta.url)) {
  if (source.byteLength) return source;
  if (source.protocol === "file:" && !globalThis.document) {
    // Node's fetch reads no files. The name is a variable, so that bundlers leave it alone.
    const files = "node:fs/promises";
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(source);
  }
  const response = await fetch(source);
  if (!response.ok) throw new Error(`cannot fetch ${source}: ${response.status}`);
  return response.arrayBuffer();
}

export class Engine extends Controls {
  /**
   * @param {number} rate
   * @param {Core} core
   */
  constructor(rate, core) {
    super(rate, (row) => core.send(row));
    this._core = core;
  }

  /** @param {any} options */
  static async open(options = {}) {
    const rate = options.rate ?? PRESET.rates[0];
    const opening = openingFor(options, rate, false);
    return new Engine(rate, await Core.open(await unpacked(await bytesFor(rate, options.wasm)), opening));
  }

  /** @param {number} frames */
  render(frames) {
    const out = new Float32Array(2 * Math.floor(number("frames", frames, 0, 2 ** 29)));
    for (let done = 0; done < out.length; done += 8192) {
      const length = Math.min(8192, out.length - done);
      out.set(this._core.render(length / 2).subarray(0, length), done);
    }
    return out;
  }

  get clock() {
    return this._position(this._core.read("clock"));
  }

  events() {
    return this._core.events().map((row) => this._event(row));
  }

  state() {
    this._core.render(0);
    return stateOf(this._core.read("state"), this._levels);
  }
}

/** @typedef {{ time: number, clock: number[], events: number[][], peak: number, state: number[] }} Report */

export class Player extends Controls {
  /**
   * @param {AudioContext} context
   * @param {AudioWorkletNode} node
   * @param {Report} first
   * @param {boolean} ownsContext
   */
  constructor(context, node, first, ownsContext) {
    super(context.sampleRate, (row) => node.port.postMessage(row));
    this.context = context;
    this.node = node;
    /** @type {Error | null} */
    this.error = null;
    this._ownsContext = ownsContext;
    this._heard = this._latest = first;
    /** @type {Report[]} */
    this._reports = [];
    /** @type {ReturnType<Controls["_event"]>[]} */
    this._events = [];
    this._peak = 0;
    node.port.onmessage = ({ data }) => {
      this._reports.push((this._latest = data));
      this._catchUp();
    };
    node.onprocessorerror = () => {
      this.error = new Error("the audio engine failed");
      const { seconds, bar, beat } = this.clock;
      this._events.push({ kind: "fault", name: this.error.message, seconds, bar, beat });
    };
    // A browser lets sound begin, or come back after an interruption, only at a user's gesture.
    let isWanted = context.state !== "running";
    this._resume = () => {
      if (isWanted || /** @type {string} */ (context.state) === "interrupted") {
        context.resume().then(() => (isWanted = false), () => {});
      }
    };
    for (const gesture of GESTURES) addEventListener(gesture, this._resume, true);
    this._resume();
  }

  /** @param {any} options */
  static async open(options = {}) {
    const rate = options.context?.sampleRate ?? options.rate ?? PRESET.rates[0];
    const opening = openingFor(options, rate, true);
    const bytes = await unpacked(await bytesFor(rate, options.wasm));
    // The browser converts the rate of a context, if the device has another.
    const context = options.context ?? new AudioContext({ sampleRate: rate, latencyHint: LATENCY });
    try {
      if (!context.audioWorklet) throw new Error("sound needs a page from https:// or from localhost");
      await context.audioWorklet.addModule(import.meta.url);
      const shape = { numberOfInputs: 0, outputChannelCount: [2], processorOptions: { bytes, opening } };
      const node = new AudioWorkletNode(context, PROCESSOR, shape);
      // At once, as a running context plays a node that is not connected, and its start would be lost.
      if (options.destination !== null) node.connect(options.destination ?? context.destination);
      const first = await new Promise((resolve, reject) => {
        node.port.onmessage = ({ data }) => resolve(data);
        node.onprocessorerror = () => reject(new Error("the audio engine could not start"));
      });
      return new Player(context, node, first, !options.context);
    } catch (error) {
      if (!options.context) context.close();
      throw error;
    }
  }

  _catchUp() {
    const { currentTime, outputLatency = 0 } = this.context;
    while (this._reports.length && this._reports[0].time <= currentTime - outputLatency) {
      this._heard = /** @type {Report} */ (this._reports.shift());
      this._peak = Math.max(this._peak, this._heard.peak);
      for (const row of this._heard.events) this._events.push(this._event(row));
    }
    this._events.splice(0, this._events.length - MOST_EVENTS);
  }

  get clock() {
    this._catchUp();
    return this._position(this._heard.clock);
  }

  events() {
    this._catchUp();
    return this._events.splice(0);
  }

  peak() {
    this._catchUp();
    const peak = this._peak;
    this._peak = 0;
    return peak;
  }

  state() {
    return stateOf(this._latest.state, this._levels);
  }

  async close() {
    for (const gesture of GESTURES) removeEventListener(gesture, this._resume, true);
    /** @type {any} */ (this).pause();
    await new Promise((resolve) => setTimeout(resolve, 100));
    this.node.port.postMessage(null);
    this.node.disconnect();
    if (this._ownsContext && this.context.state !== "closed") await this.context.close();
  }
}

export const names = {
  ...Object.fromEntries(
    /** @type {const} */ (["sounds", "scenes", "layers", "levels"]).map((kind) => [kind, PRESET[kind].map((row) => row[0])]),
  ),
  params: PRESET.params.map(([name, , value, min, max]) => ({ name, value, min, max })),
};

if (typeof registerProcessor === "function") {
  class Processor extends AudioWorkletProcessor {
    /** @param {any} options */
    constructor({ processorOptions: { bytes, opening } }) {
      super();
      /** It is let go on closing, as a page can have only so many memories. @type {Core | null} */
      this.core = Core.openAtOnce(bytes, opening);
      this.blocks = 0;
      this.port.onmessage = ({ data }) => (data ? this.core?.send(data) : (this.core = null));
      this.report(this.core);
    }

    /** @param {Core} core */
    report(core) {
      const [clock, [peak], state] = [core.read("clock"), core.read("take_peak"), core.read("state")];
      this.port.postMessage({
        time: currentTime,
        events: core.events(),
        clock,
        peak,
        state,
        layers: PRESET.layers.map(([, layer]) => core.peaks[layer]), // for the studio
      });
      core.peaks.fill(0); // for the studio
    }

    /**
     * @param {unknown} _
     * @param {Float32Array[][]} outputs
     */
    process(_, [[left, right]]) {
      if (!this.core) return false;
      const samples = this.core.render(left.length);
      for (let n = 0; n < left.length; n++) {
        left[n] = samples[2 * n];
        right[n] = samples[2 * n + 1];
      }
      if (++this.blocks % BLOCKS_A_REPORT === 0) this.report(this.core);
      return true;
    }
  }
  registerProcessor(PROCESSOR, Processor);
}
