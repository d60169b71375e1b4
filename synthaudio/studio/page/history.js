// A history holds the versions of one preset, to step back and forward through.
/** @import { Version } from "./types.js" */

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

  /** Steps that were undone are given up. @type {(version: Version, label: string, isGradual: boolean) => void} */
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
