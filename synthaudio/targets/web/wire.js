// A call's arguments are checked here, and written as the row that `runtime/port/wire.py` reads.
/** @import { Argument, Own, Row } from "./preset.js" */
import { PRESET } from "./preset.js";

export const [VERB, VOICE, AT, FADE, NAME, LAYER, PARAMS] = [1, 2, 3, 6, 12, 14, 31];
export const [NOW, SECONDS, BAR_BEAT, BEATS, BARS] = [0, 2, 3, 4, 5];

/**
 * @param {string} key
 * @param {string} cause
 * @returns {never}
 */
export function refuse(key, cause) {
  throw new Error(`${key}: ${cause}`);
}

/** @type {(key: string, what: string, value: unknown) => never} */
export const expected = (key, what, value) =>
  refuse(key, `expected ${what}, not ${typeof value === "string" ? `"${value}"` : String(value)}`);

/** @type {(a: string, b: string) => number} */
function distance(a, b) {
  let row = [...Array(b.length + 1).keys()];
  for (const letter of a.toLowerCase()) {
    const above = row;
    row = [above[0] + 1];
    for (let n = 0; n < b.length; n++) {
      row.push(Math.min(row[n] + 1, above[n + 1] + 1, above[n] + +(letter !== b[n].toLowerCase())));
    }
  }
  return row[b.length];
}

/**
 * Return the row that has this name, or throw with the nearest name.
 * @template {[string, ...any[]]} T
 * @param {string} what
 * @param {T[] | undefined} rows
 * @param {unknown} given
 * @returns {T}
 */
export function find(what, rows = [], given) {
  if (typeof given !== "string") expected(what, "a name", given);
  const name = String(given).trim().normalize();
  const found = rows.find((row) => row[0] === name);
  if (found) return found;
  const far = (/** @type {T} */ row) => distance(name.slice(0, 100), row[0]);
  const [near] = [...rows].sort((a, b) => far(a) - far(b));
  throw new Error(`unknown ${what} "${name}"; ${near ? `did you mean "${near[0]}"?` : "there are none"}`);
}

/** @type {(key: string, value: any, low?: number, high?: number | null) => number} */
export function number(key, value, low = -1e30, high = 1e30) {
  if (typeof value !== "number") expected(key, "a number", value);
  const top = high ?? Infinity;
  return value >= low && value <= top ? value : refuse(key, `${value} is out of range; use ${low} to ${top}`);
}

/** @type {(key: string, value: any) => number[]} */
export function seed(key, value) {
  const whole = typeof value === "bigint" || Number.isInteger(value) ? BigInt(value) : 2n ** 65n;
  if (whole < -(2n ** 63n) || whole > 2n ** 64n) expected(key, "a whole number of 64 bits", value);
  return [Number(whole >> 32n), Number(whole & 0xffffffffn)];
}

/**
 * Read seconds, and for these kinds "bar:beat", a length such as "2 bars", or a word.
 * @type {(key: string, kind: string, value: any, furthest: number) => number[]}
 */
export function time(key, kind, value, furthest) {
  if (typeof value !== "string") return [SECONDS, number(key, value, 0, furthest)];
  const text = value.trim().toLowerCase();
  const place = kind !== "length" && /^(\d{1,6}) *: *(\d{1,3}(\.\d+)?)$/.exec(text);
  const length = kind !== "place" && /^(\d*\.?\d+)?(?: *\/ *(\d+))? *(beat|bar)s?$/.exec(text);
  if (place) return [BAR_BEAT, number(key, +place[1], 1, furthest / (kind === "place" ? 2 : 1)), number(key, +place[2], 1)];
  if (length && (length[1] || kind === "time")) {
    const count = +(length[1] ?? 1) / +(length[2] ?? 1);
    return [length[3] === "bar" ? BARS : BEATS, number(key, count, kind === "time" ? 1 / 64 : 0, 4096)];
  }
  return kind === "time" && text === "now" ? [NOW] : expected(key, `seconds, or a ${kind} in bars and beats`, value);
}

/** @type {(key: string, value: any) => number} */
function pitch(key, value) {
  const [, letter, signs, octave] =
    /^([a-g])([#♯b♭]{0,2})(-1|\d)$/i.exec(value.trim()) ?? expected(key, 'a note such as "C#4"', value);
  const raised = [...signs].reduce((sum, sign) => sum + ("#♯".includes(sign) ? 1 : -1), 0);
  return "c d ef g a b".indexOf(letter.toLowerCase()) - 9 + raised + 12 * (+octave - 4);
}

/**
 * Return the numbers that go into an argument's slots. `names` are the preset's, or a voice's own.
 * @type {(argument: Argument, value: any, names: Own, mark: (name: string) => number) => number[]}
 */
function encoded([key, kind, , , , low, high], value, names, mark) {
  switch (kind) {
    case "sound":
      return [find(kind, PRESET.sounds, value)[1]];
    case "param":
    case "scene":
    case "layer":
      return [find(kind, names[`${kind}s`], value)[1]];
    case "mark":
      return typeof value === "string" ? [mark(value.trim().normalize())] : expected(key, "text", value);
    case "time":
    case "length":
      return time(key, kind, value, 1e6);
    case "place":
      return time(key, kind, value, 2 * (high ?? 0));
    case "point":
      return value.length === 3 ? Array.from(value, (x) => number(key, x, low, high)) : expected(key, "[x, y, z]", value);
    case "seed":
      return seed(key, value);
    case "follow":
      return [[...new Set(value)].reduce((bits, what) => bits + find("thing to follow", FOLLOWS, what)[1], 0)];
  }
  return [kind === "pitch" && typeof value === "string" ? pitch(key, value) : number(key, value, low, high)];
}

/** @type {Row[]} */
const FOLLOWS = [["tempo", 1], ["key", 2]];

/**
 * Return the row of a call, whose keywords come in one last object.
 * @type {(declared: Argument[], given: any[], names: Own, mark: (name: string) => number) => number[]}
 */
export function rowOf(declared, given, names, mark) {
  const last = given.at(-1);
  const hasOptions = last?.constructor === Object;
  const values = new Map(Object.entries(hasOptions ? last : {}));
  for (const key of values.keys()) find("option", declared, key);
  given.slice(0, given.length - +hasOptions).forEach((value, place) => {
    if (declared[place]?.[3]) values.set(declared[place][0], value);
    else if (value !== undefined) expected("options", "an object", value);
  });
  const row = Array(PARAMS).fill(NaN);
  for (const argument of declared) {
    const [key, kind, slot, , isRequired, , , usual] = argument;
    const value = values.get(key) ?? null;
    if (value === null && isRequired) refuse(key, "this is missing");
    if (kind === "params") {
      const own = PRESET.sounds[row[NAME]][2].params;
      for (const [name, to] of Object.entries(value ?? {})) row.push(find("param", own, name)[2], number(name, to));
    } else {
      (value === null ? usual : encoded(argument, value, names, mark)).forEach((x, n) => (row[slot + n] = x));
    }
  }
  return row;
}
