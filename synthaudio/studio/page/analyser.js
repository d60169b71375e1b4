// An analyser has a take measured by a worker, which it ends if the answer is no longer wanted.
/** @import { Analysis, Take } from "./types.js" */

export class Analyser {
  /** @type {Worker | null} */
  #worker = null;

  /** One at a time. @type {(take: Take, signal: AbortSignal) => Promise<Analysis>} */
  analyse(take, signal) {
    signal.throwIfAborted();
    const worker = (this.#worker ??= new Worker(new URL("analysis-worker.js", import.meta.url), { type: "module" }));
    return new Promise((resolve, reject) => {
      const fail = (/** @type {string} */ cause) => {
        worker.terminate();
        this.#worker = null;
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
}
