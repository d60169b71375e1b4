// This module asks the server for things. `studio/api.py` answers.
/** @import { Build, Problem } from "./types.js" */

const PATIENCE = 1500; // milliseconds; to cancel a job costs the server a new worker
/** @type {Map<string, string>} */
const scripts = new Map();

export class Refusal extends Error {
  /** @param {Problem[]} mistakes */
  constructor(mistakes) {
    super(mistakes.map(({ line, text }) => (line ? `line ${line}: ${text}` : text)).join("\n"));
    this.mistakes = mistakes;
  }
}

/** @type {(name: string, asked?: object, signal?: AbortSignal) => Promise<any>} */
export async function ask(name, asked = {}, signal) {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(asked), signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The studio's server does not answer.");
  });
  if (response.headers.get("content-type") !== "application/octet-stream") throw new Error(await response.text());
  const bytes = new Uint8Array(await response.arrayBuffer());
  const end = bytes.indexOf(10);
  const answer = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  if (answer.mistakes) throw new Refusal(answer.mistakes);
  return { ...answer, content: bytes.slice(end + 1) };
}

/**
 * Most edits leave the script as it was, and then the browser need not load it again.
 * @type {(name: "build" | "probe", asked: object, signal?: AbortSignal) => Promise<Build>}
 */
export async function askForBuild(name, asked, signal) {
  const build = await ask(name, asked, signal);
  if (!scripts.has(build.script)) {
    scripts.set(build.script, URL.createObjectURL(new Blob([build.script], { type: "text/javascript" })));
  }
  return { ...build, script: scripts.get(build.script) };
}

/** A lane runs one task at a time. Of those that wait it keeps the newest, which ends a slow one. */
export class Lane {
  /** @type {((signal: AbortSignal) => Promise<void>) | null} */
  #next = null;
  /** @type {AbortController | null} */
  #running = null;
  #isSlow = false;
  #failed;
  #changed;

  /**
   * @param {(error: Error) => void} failed
   * @param {() => void} changed is called as the lane becomes busy or idle
   */
  constructor(failed, changed = () => {}) {
    this.#failed = failed;
    this.#changed = changed;
  }

  get isBusy() {
    return !!this.#running;
  }

  /** @param {(signal: AbortSignal) => Promise<void>} task */
  run(task) {
    this.#next = task;
    if (!this.#running) this.#drain();
    else if (this.#isSlow) this.#running.abort();
  }

  cancel() {
    this.#next = null;
    this.#running?.abort();
  }

  async #drain() {
    while (this.#next) {
      const [task, running] = [this.#next, new AbortController()];
      [this.#next, this.#running, this.#isSlow] = [null, running, false];
      this.#changed();
      const timer = setTimeout(() => (this.#next ? running.abort() : (this.#isSlow = true)), PATIENCE);
      await task(running.signal).catch((error) => running.signal.aborted || this.#failed(error));
      clearTimeout(timer);
    }
    this.#running = null;
    this.#changed();
  }
}
