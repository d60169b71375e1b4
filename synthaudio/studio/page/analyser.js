// An analyser has a take measured by a worker, which it ends if the answer is no longer wanted.
/** @import { Analysis, Take } from "./types.js" */

// A page can have about 120 WebAssembly memories, and a worker is slow to free those that it has used.
const MOST_USES = 16;

export class Analyser {
  /** @type {Worker | null} */
  #worker = null;
  #uses = 0;

  /** Measure a take. The call before must have ended. @type {(take: Take, signal: AbortSignal) => Promise<Analysis>} */
  analyse(take, signal) {
    signal.throwIfAborted();
    if (++this.#uses % MOST_USES === 0) this.#end();
    const worker = (this.#worker ??= new Worker(new URL("analysis-worker.js", import.meta.url), { type: "module" }));
    return new Promise((resolve, reject) => {
      const fail = (/** @type {string} */ cause) => {
        this.#end();
        reject(new Error(`The sound could not be measured: ${cause}`));
      };
      const abort = () => fail("it was cancelled");
      signal.addEventListener("abort", abort);
      worker.onerror = () => fail("the worker did not start");
      worker.onmessage = ({ data }) => {
        signal.removeEventListener("abort", abort);
        if (typeof data === "string") fail(data);
        else resolve(data);
      };
      worker.postMessage(take);
    });
  }

  #end() {
    this.#worker?.terminate();
    this.#worker = null;
  }
}
