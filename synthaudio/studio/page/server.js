// This module asks the server for things. `studio/api.py` answers.
/** @import { Build, Problem } from "./types.js" */

/** @type {Map<string, string>} */
const scripts = new Map();

/** A refusal holds the mistakes that the server found in a request or its preset. */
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
 * Ask for a build, and give its script an address. Most edits keep that, so it is not loaded again.
 * @type {(name: "build" | "probe", asked: object, signal?: AbortSignal) => Promise<Build>}
 */
export async function askForBuild(name, asked, signal) {
  const build = await ask(name, asked, signal);
  if (!scripts.has(build.script)) {
    scripts.set(build.script, URL.createObjectURL(new Blob([build.script], { type: "text/javascript" })));
  }
  return { ...build, script: scripts.get(build.script) };
}
