// A queue runs one task at a time. Of those that wait it keeps only the newest, which ends a slow one.

const PATIENCE = 1500; // milliseconds; to cancel a job costs the server a new worker

export class Queue {
  /** @type {((signal: AbortSignal) => Promise<void>) | null} */
  #next = null;
  /** @type {AbortController | null} */
  #running = null;
  #isSlow = false;
  #failed;
  #changed;

  /**
   * @param {(error: Error) => void} failed
   * @param {() => void} changed is called as the queue becomes busy or idle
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
