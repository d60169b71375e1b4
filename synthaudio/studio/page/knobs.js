// Each param has a slider, a field and a lock. Randomise and mutate turn those that are not locked.
/** @import { Knob } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, clamp, element, isPressed, press, toggle } from "./dom.js";

const UNBOUNDED = 1e20;
const WIDE = 40; // a range of more than this ratio is even in pitch
const MUTATION = 0.12; // of a slider's length

/** A row is the controls of one param. One with no range gets a slider that spans its default. */
class Row {
  /**
   * @param {Knob} knob
   * @param {(value: number, isGradual: boolean) => void} turned
   */
  constructor(knob, turned) {
    const { name, description, default: usual } = knob;
    const reach = Math.abs(usual) || 1;
    this.knob = knob;
    this.low = knob.min > -UNBOUNDED ? knob.min : usual - reach;
    this.high = knob.max < UNBOUNDED ? knob.max : usual + reach;
    this.isWide = this.low > 0 && this.high / this.low > WIDE;
    const [min, max] = (this.isWide ? [0, 1] : [this.low, this.high]).map(String);
    const slider = (this.slider = element("input", { type: "range", min, max, step: "any", ariaLabel: name }));
    const field = (this.field = element("input", { type: "number", step: "any", ariaLabel: `Value of ${name}` }));
    this.lock = toggle({ className: "lock", ariaLabel: `Lock ${name}` }, "");
    slider.oninput = () => turned(this.isWide ? this.valueAt(slider.valueAsNumber) : this.#rounded(slider.valueAsNumber), true);
    slider.ondblclick = () => turned(usual, false);
    field.onchange = () => turned(clamp(Number.isFinite(field.valueAsNumber) ? field.valueAsNumber : usual, knob.min, knob.max), false);
    const label = element("span", { className: "name", title: `${name}\n${description}` }, name);
    this.element = element("div", { className: "knob" }, label, slider, field, this.lock, element("small", {}, description));
  }

  /** @param {number} value */
  #rounded(value) {
    const digits = clamp(2 - Math.floor(Math.log10(this.isWide ? value : (this.high - this.low) / 2)), 0, 20);
    return clamp(Number(value.toFixed(digits)), this.low, this.high);
  }

  /** @param {number} share of the slider's length */
  valueAt(share) {
    const { low, high } = this;
    return this.#rounded(this.isWide ? low * (high / low) ** share : low + (high - low) * share);
  }

  /** @param {number} value */
  shareOf(value) {
    const { low, high } = this;
    return clamp(this.isWide ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low) || 0, 0, 1);
  }

  /** @param {number} value */
  show(value) {
    this.slider.valueAsNumber = this.isWide ? this.shareOf(value) : value;
    this.slider.ariaValueText = this.field.value = `${value}`;
    this.slider.style.setProperty("--share", `${this.shareOf(value)}`);
    this.element.classList.toggle("turned", value !== this.knob.default);
  }
}

/** @param {Session} session */
export function setUpKnobs(session) {
  /** @type {Row[]} */
  let rows = [];
  let drawn = "";
  /** @type {HTMLInputElement} */
  const seed = byId("seed");

  const show = () => {
    for (const row of rows) row.show(session.valueOf(row.knob));
    seed.value = session.version.seed ?? session.build?.seed ?? "";
  };
  const draw = () => {
    const knobs = session.build?.knobs ?? [];
    // A build that changes neither must leave alone a number that is being typed.
    if (drawn === (drawn = JSON.stringify([knobs, session.build?.seed]))) return;
    const locked = new Set(rows.filter(({ lock }) => isPressed(lock)).map(({ knob }) => knob.name));
    rows = knobs.map((knob) => new Row(knob, (value, isGradual) => session.turn([[knob, value]], `Turned ${knob.name}`, isGradual)));
    for (const { lock, knob } of rows) press(lock, locked.has(knob.name));
    byId("knobs").replaceChildren(...rows.map((row) => row.element));
    show();
  };
  /** @type {(label: string, next: (share: number) => number) => void} */
  const shake = (label, next) => {
    const free = rows.filter(({ lock }) => !isPressed(lock));
    if (!free.length) return session.say("No param is free to turn.");
    session.turn(free.map((row) => [row.knob, row.valueAt(clamp(next(row.shareOf(session.valueOf(row.knob))), 0, 1))]), label);
  };
  /** @param {string} text */
  const setSeed = (text) => session.change({ seed: text === session.build?.seed ? null : text }, `Seed ${text}`);

  byId("randomise").onclick = () => shake("Randomised", Math.random);
  byId("mutate").onclick = () => shake("Mutated", (share) => share + MUTATION * (2 * Math.random() - 1));
  byId("new-seed").onclick = () => setSeed(`${1 + Math.floor(Math.random() * 99_999)}`);
  seed.onchange = () => {
    if (/^-?\d{1,18}$/.test(seed.value.trim())) return setSeed(`${BigInt(seed.value)}`);
    session.say("A seed is a whole number.");
    show();
  };
  session.on(["build"], draw);
  session.on(["version"], show);
}
