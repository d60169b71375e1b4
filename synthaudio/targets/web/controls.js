// The commands are the same on an engine and a player, and are made from the manifest's list.
/** @import { Own } from "./preset.js" */
import { PRESET } from "./preset.js";
import { rowOfState } from "./state.js";
import { AT, FADE, LAYER, NAME, NOW, SECONDS, VERB, VOICE, find, number, refuse, rowOf, seed } from "./wire.js";

const RESTORE = 18;
const MOST_MARKS = 2 ** 17;
const KINDS = ["beat", "mark", "scene", "fault", "dropped", "stolen"];

export class Controls {
  /**
   * @param {number} rate
   * @param {(row: number[]) => void} send
   */
  constructor(rate, send) {
    this.rate = rate;
    this._send = send;
    this._voices = 0;
    this._lastMark = PRESET.marks.length;
    /** @type {Map<number, string>} */
    this._marks = new Map();
    /** @type {Map<string, Level>} */
    this._levels = new Map();
  }

  /** @param {string} name */
  load(name) {
    const [known, checksum] = find("level", PRESET.levels, name);
    if (this._levels.has(known)) refuse(known, "this is loaded already; unload it first");
    const level = new Level(this, known, checksum);
    this._levels.set(known, level);
    for (const [param, , usual, , , owner] of PRESET.params) {
      if (owner === known) /** @type {any} */ (this).set(param, usual);
    }
    return level;
  }

  /** @param {unknown} state */
  restore(state) {
    this._send([0, RESTORE, ...rowOfState(state)]);
  }

  /** Give a mark the number by which its event comes back. @param {string} name */
  _mark = (name) => {
    this._marks.set(++this._lastMark, name).delete(this._lastMark - MOST_MARKS);
    return this._lastMark;
  };

  /** @param {number[]} row */
  _event([kind, number, detail, frame, bar, beat]) {
    const mark = () => PRESET.marks[number] ?? this._marks.get(number) ?? "";
    const sound = () => PRESET.sounds[number][0];
    const fault = () => PRESET.faults[number].replace("{}", `${detail}`);
    const name = [() => "", mark, () => PRESET.scenes[number][0], fault, sound, sound][kind]();
    if (KINDS[kind] === "mark") this._marks.delete(number);
    return { kind: KINDS[kind], name, seconds: frame / this.rate, bar, beat };
  }

  /** @param {number[]} row */
  _position([frame, bar, beat, phase, tempo, scene]) {
    return { seconds: frame / this.rate, bar, beat, phase, tempo, scene: PRESET.scenes[scene]?.[0] ?? null };
  }
}

class Voice {
  /**
   * @param {Controls} controls
   * @param {Own} names
   */
  constructor(controls, names) {
    this._controls = controls;
    this._names = names;
    this._number = ++controls._voices;
  }
}

class Level {
  /**
   * @param {Controls} controls
   * @param {string} name
   * @param {number} checksum
   */
  constructor(controls, name, checksum) {
    this._controls = controls;
    this.name = name;
    this._checksum = checksum;
  }
}

/**
 * @param {Controls} controls
 * @param {string} method
 * @param {number[]} row
 */
function sendToEngine(controls, method, row) {
  const own = method === "play" ? PRESET.sounds[row[NAME]][2] : undefined;
  const level = own?.level ?? (method === "set" && PRESET.params.find((param) => param[1] === row[NAME])?.[5]);
  if (level && !controls._levels.has(level)) refuse(level, "this level is not loaded");
  const isMain = ["volume", "pause", "resume"].includes(method) && Number.isNaN(row[LAYER]);
  if (isMain && (row[AT] !== NOW || row[FADE] > SECONDS)) refuse("layer", "without one, this acts at once, in seconds");
  const voice = own && new Voice(controls, own);
  row[VOICE] = voice?._number ?? 0;
  controls._send(row);
  return voice;
}

for (const [owner, method, verb, declared] of PRESET.methods) {
  /** @type {any} */
  const { prototype } = owner === "engine" ? Controls : owner === "voice" ? Voice : Level;
  prototype[method] = function (/** @type {any[]} */ ...given) {
    const controls = this._controls ?? this;
    const row = rowOf(declared, given, this._names ?? PRESET, controls._mark);
    row[VERB] = verb;
    if (owner === "engine") return sendToEngine(controls, method, row);
    if (owner === "level") {
      if (controls._levels.get(this.name) !== this) return;
      controls._levels.delete(this.name);
      row[NAME] = this._checksum;
    }
    row[VOICE] = this._number ?? 0;
    controls._send(row);
  };
}

/**
 * Check the options of `open`, and return the row with which a port is opened.
 * @param {any} options
 * @param {number} rate
 * @param {boolean} isPlayer
 */
export function openingFor(options, rate, isPlayer) {
  const known = ["seed", "scene", "params", "rate", "wasm", ...(isPlayer ? ["context", "destination"] : [])];
  for (const key in options) find("option", known.map((name) => /** @type {[string]} */ ([name])), key);
  if (!PRESET.rates.includes(rate)) refuse("rate", `this export has ${PRESET.rates.join(" and ")} Hz; export it with --rate ${rate}`);
  const values = PRESET.params.map((param) => param[2]);
  for (const [name, value] of Object.entries(options.params ?? {})) {
    const param = find("param", PRESET.params, name);
    values[PRESET.params.indexOf(param)] = number(name, value, param[3], param[4]);
  }
  const scene = options.scene == null ? -1 : find("scene", PRESET.scenes, options.scene)[1];
  return [...seed("seed", options.seed ?? BigInt(PRESET.seed)), scene, +isPlayer, ...values];
}
