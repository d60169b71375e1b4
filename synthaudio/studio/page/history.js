// A history holds the versions of one preset, and its controls step back and forward through them.
/** @import { Version } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId } from "./dom.js";

const MOST_STEPS = 200;
const PAUSE = 1000; // milliseconds, after which more of the same is a new step

export class History {
  place = 0;
  #lastAdded = -Infinity;

  /** @param {Version} version */
  constructor(version) {
    this.steps = [{ version, label: "Opened" }];
  }

  get version() {
    return this.steps[this.place].version;
  }

  set version(version) {
    this.steps[this.place].version = version;
  }

  /** Add a version, and give up the steps that were undone. @type {(version: Version, label: string, isGradual: boolean) => void} */
  add(version, label, isGradual) {
    const continues = isGradual && this.steps[this.place].label === label && performance.now() - this.#lastAdded < PAUSE;
    this.steps = [...this.steps.slice(0, this.place + +!continues), { version, label }].slice(-MOST_STEPS);
    [this.place, this.#lastAdded] = [this.steps.length - 1, performance.now()];
  }

  /** @param {number} place */
  goTo(place) {
    if (this.steps[place]) [this.place, this.#lastAdded] = [place, -Infinity];
  }
}

/** @param {Session} session */
export function setUpHistory(session) {
  /** @type {HTMLSelectElement} */
  const list = byId("history");
  list.onchange = () => session.goTo(list.selectedIndex);
  byId("back").onclick = () => session.goTo(session.history.place - 1);
  byId("forward").onclick = () => session.goTo(session.history.place + 1);
  session.on(["version"], () => {
    const { steps, place } = session.history;
    list.replaceChildren(...steps.map(({ label }, n) => new Option(`${n + 1}. ${label}`, "", false, n === place)));
    byId("back").ariaDisabled = place === 0;
    byId("forward").ariaDisabled = place === steps.length - 1;
  });
}
