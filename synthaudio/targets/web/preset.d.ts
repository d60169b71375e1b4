// An export puts its manifest here. `targets/manifest.py` writes that.
export type Row = [name: string, number: number, ...more: any[]];
export type Argument = [
  name: string,
  kind: string,
  slot: number,
  isPositional: number,
  isRequired: number,
  low: number,
  high: number | null,
  usual: number[],
];
export type Layout = [kind: string, ...more: any[]];
export interface Own {
  level?: string;
  params?: Row[];
  scenes?: Row[];
  layers?: Row[];
}
export const PRESET: {
  preset: string;
  file: string;
  rates: number[];
  seed: string;
  methods: [owner: string, name: string, verb: number, declared: Argument[]][];
  sounds: [name: string, number: number, own: Own][];
  params: [name: string, control: number, usual: number, min: number, max: number, level: string][];
  layers: Row[];
  scenes: Row[];
  levels: Row[];
  state: Layout;
  checksums: Record<string, Row[]>;
  quarter: string;
  state_length: number;
  marks: string[];
  faults: string[];
};

declare global {
  const AudioWorkletProcessor: { new (): { port: MessagePort } };
  const registerProcessor: (name: string, processor: unknown) => void;
  const currentTime: number;
}
