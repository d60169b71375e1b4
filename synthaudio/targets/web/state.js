// A saved state is the same plain data as in Python. `targets/state_layout.py` says how it lies in a row.
/** @import { Layout } from "./preset.js" */
import { PRESET } from "./preset.js";
import { BARS, SECONDS, expected, find, number, refuse, time } from "./wire.js";

const QUARTER = BigInt(PRESET.quarter);

/** @type {(a: bigint, b: bigint) => bigint} */
const divisor = (a, b) => (b ? divisor(b, a % b) : a);

/** @type {(ticks: bigint, common?: bigint) => string} */
const fraction = (ticks, common = divisor(ticks, QUARTER)) =>
  `${ticks / common}/${QUARTER / common}`.replace(/\/1$/, "");

/** @type {(layout: Layout, next: () => number) => any} */
function readLayout([kind, a, , inner], next) {
  const name = (sum = next()) => PRESET.checksums[a].find((row) => row[1] === sum)?.[0];
  const counted = (/** @type {() => any} */ item) => Array.from({ length: next() }, item);
  /** @type {Record<string, () => any>} */
  const readers = {
    record: () =>
      Object.fromEntries(
        a.flatMap((/** @type {any} */ [key, part, isOptional]) => (isOptional && !next() ? [] : [[key, readLayout(part, next)]])),
      ),
    ticks: () => fraction([0, 1, 2, 3].reduce((sum) => (sum << 32n) + BigInt(next()), 0n)),
    meter: () => `${next()}/${2 ** next()}`,
    length: (unit = next()) => (unit === SECONDS ? next() : `${next()} ${unit === BARS ? "bars" : "beats"}`),
    flag: () => !!next(),
    number: next,
    choice: () => a[next()],
    name,
    list: () => counted(() => readLayout(a, next)).filter((item) => item !== undefined),
    table: () => Object.fromEntries(counted(() => [name(), readLayout(inner, next)]).filter(([key]) => key)),
  };
  return readers[kind]();
}

/** @type {(row: ArrayLike<number>, loaded: Map<string, unknown>) => any} */
export function stateOf(row, loaded) {
  let at = 1;
  const state = readLayout(PRESET.state, () => row[at++]);
  const paramsOf = (/** @type {string} */ level) =>
    PRESET.params.filter((param) => param[5] === level).map(([name]) => [name.slice(level.length + 1), state.levels[name]]);
  const levels = Object.fromEntries([...loaded.keys()].map((level) => [level, Object.fromEntries(paramsOf(level))]));
  return { version: 1, preset: PRESET.preset, ...state, levels };
}

/** @type {(key: string, text: unknown) => bigint} */
function ticksOf(key, text) {
  const [, top, bottom = "1"] = /^(\d{1,40})(?:\/([1-9]\d{0,40}))?$/.exec(String(text)) ?? expected(key, "a fraction", text);
  const ticks = ((2n * BigInt(top) * QUARTER) / BigInt(bottom) + 1n) / 2n;
  number(key, Number(ticks / QUARTER), 0, 2 ** 24);
  return ticks;
}

/** @type {(key: string, value: any) => [string, any][]} */
const entriesOf = (key, value) => (value && typeof value === "object" ? Object.entries(value) : expected(key, "a table", value));

/** @type {(layout: Layout, value: any, key: string) => number[]} */
function writeLayout([kind, a, b, c], value, key) {
  const rows = PRESET.checksums[a];
  const sum = (/** @type {string} */ name) => (b ? find(key, rows, name) : rows.find((row) => row[0] === name))?.[1] ?? -1;
  const counted = (/** @type {number[][]} */ items) => [number(key, items.length, 0, 4096), ...items.flat()];
  /** @type {Record<string, () => number[]>} */
  const writers = {
    record: () =>
      entriesOf(key, value) &&
      a.flatMap((/** @type {any} */ [name, part, isOptional]) =>
        isOptional && value[name] == null ? [0] : [...Array(isOptional).fill(1), ...writeLayout(part, value[name], `${key}.${name}`)],
      ),
    ticks: () => [96n, 64n, 32n, 0n].map((shift) => Number((ticksOf(key, value) >> shift) & 0xffffffffn)),
    meter: ([, beats, unit] = /^([1-9]\d?)\/(1|2|4|8|16|32|64)$/.exec(value) ?? expected(key, "a meter", value)) => [
      +beats,
      Math.log2(+unit),
    ],
    length: () => time(key, kind, value, 1e8),
    flag: () => [+!!value],
    number: () => [c ? Math.floor(number(key, value, a, b)) : number(key, value, a, b)],
    choice: () => [a.includes(value) ? a.indexOf(value) : expected(key, a.join(" or "), value)],
    name: () => [sum(value)],
    list: () => counted(entriesOf(key, value).map(([n, item]) => writeLayout(a, item, `${key}.${n}`))),
    table: () => counted(entriesOf(key, value).map(([name, item]) => [sum(name), ...writeLayout(c, item, `${key}.${name}`)])),
  };
  return writers[kind]();
}

/**
 * Return a state as a row, or throw with the key that is wrong.
 * @type {(state: any) => number[]}
 */
export function rowOfState(state) {
  number("state.version", state?.version, 1, 1);
  if (state.preset !== PRESET.preset) refuse("state.preset", `this was saved from "${state.preset}", and not from "${PRESET.preset}"`);
  const levels = entriesOf("state.levels", state.levels).flatMap(([level, own]) =>
    entriesOf(`state.levels.${level}`, own).map(([name, value]) => [`${level}.${name}`, value]),
  );
  const row = writeLayout(PRESET.state, { ...state, levels: Object.fromEntries(levels) }, "state");
  const beyond = (/** @type {string} */ late, /** @type {string} */ early) => Number(ticksOf("", late) - ticksOf("", early)) / Number(QUARTER);
  if (beyond(state.bar_line, state.position) > 1 / 64) refuse("state.bar_line", "this lies after `position`");
  if (state.ramp && Math.abs(beyond(state.ramp.start, state.position)) > 1) refuse("state.ramp.start", "this lies far from `position`");
  for (const [name, { origin, start }] of entriesOf("", state.tracks)) {
    if (beyond(origin, start) > 0) refuse(`state.tracks.${name}.origin`, "this lies after `start`");
  }
  return row;
}
