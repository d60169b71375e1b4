// Unsaved work is kept in the browser, so that it outlasts both the page and the server.
/** @import { Stored, Version } from "./types.js" */

export class Unsaved {
  #prefix;

  /** @param {string} root is the studio's folder */
  constructor(root) {
    this.#prefix = `synthaudio ${root}\n`;
  }

  ids() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    return keys.map((key) => key.slice(this.#prefix.length)).sort();
  }

  /** Return a preset's unsaved version, and the stamp of the file from which it began. @type {(id: string) => { version: Version, stamp: Stored["stamp"] } | null} */
  get(id) {
    return JSON.parse(localStorage.getItem(this.#prefix + id) ?? "null");
  }

  /** @type {(id: string, version: Version, stamp: Stored["stamp"]) => void} */
  set(id, version, stamp) {
    localStorage.setItem(this.#prefix + id, JSON.stringify({ version, stamp }));
  }

  /** @param {string} id */
  delete(id) {
    localStorage.removeItem(this.#prefix + id);
  }
}
