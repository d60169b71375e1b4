// These are the shapes that pass between the page's modules, and from the server.

/** A version is the text, with the params and the seed that have been turned away from it. */
export interface Version {
  text: string;
  params: Record<string, number>;
  seed: string | null;
}
/** A file as it was read. One that does not exist has no stamp. */
export interface Stored {
  text: string;
  stamp: string | null;
}
export interface Problem {
  line: number | null;
  text: string;
}
export interface Entry {
  id: string;
  name: string;
  group: string;
  description?: string;
  category?: string;
}
export interface Knob {
  name: string;
  default: number;
  min: number;
  max: number;
  description: string;
}
export interface Sound {
  name: string;
  note: number;
  isHeld: boolean;
}
export interface Layer {
  name: string;
  output: string | null;
  sends: string[];
}
export interface GraphNode {
  name: string;
  type: string;
  inputs: string[];
}
/** A build is a preset's web export. `script` is the address of its module. */
export interface Build {
  script: string;
  content: Uint8Array<ArrayBuffer>;
  stamp: string;
  kind: "sound" | "timeline" | "music";
  description: string;
  seed: string;
  knobs: Knob[];
  sounds: Sound[];
  gate: number | null;
  lastEntry: number;
  scene: string | null;
  scenes: string[];
  layers: Layer[];
  graphs: { instrument: string; nodes: GraphNode[] }[];
  warnings: Problem[];
  scale?: number;
}
/** A take is all that decides how a build sounds. */
export interface Take {
  build: Build;
  params: Record<string, number>;
  seed: bigint;
  scene: string | null;
  sound: Sound | undefined;
}
export interface Analysis {
  seconds: number;
  isCut: boolean;
  /** The last moment that is within 12 dB of the peak. */
  body: number;
  peak: number;
  lufs: number;
  lows: Float32Array;
  highs: Float32Array;
  /** Levels from 0 to 255, a column at a time, from the lowest row. */
  spectrogram: Uint8ClampedArray;
  /** The left channel, of a node that is heard alone. */
  samples?: Float32Array<ArrayBuffer>;
}
export interface Roll {
  parts: string[];
  notes: [start: number, end: number, pitch: number, part: number, isHeard: boolean][];
  bars: number[];
  length: number;
}
export type Point = [number, number, number];
