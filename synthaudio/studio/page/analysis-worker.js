// This worker renders a take with its export's `Engine`, and measures it, away from the page's thread.
/** @import { Analysis, Take } from "./types.js" */
import { loudness, outline, spectrogram } from "./measures.js";

const [RATE, BLOCK] = [48_000, 4096];
const LONGEST = { sound: 30, timeline: 30, music: 16 }; // seconds
const LONGEST_GAP = 2; // seconds of silence, after which a sound is taken to be over
const TRIM = 1e-5; // of the peak, as in a file

/** @param {Take} take */
async function render({ build, params, seed, scene, sound }) {
  const { Engine } = await import(build.script);
  const engine = await Engine.open({ wasm: build.content, params, seed, scene });
  if (build.kind === "sound" && sound) engine.play(sound.name, { seed, gate: build.gate });
  const room = Math.ceil((LONGEST[build.kind] * RATE) / BLOCK) * BLOCK;
  const [left, right, scale] = [new Float32Array(room), new Float32Array(room), build.scale ?? 1];
  let [made, kept, peak, body, isStereo] = [0, 1, 0, 0, false];
  while (made < room && (build.kind === "music" || made < Math.max(kept, build.lastEntry * RATE) + LONGEST_GAP * RATE)) {
    const block = engine.render(BLOCK);
    for (let n = 0; n < block.length; n += 2, made++) {
      const size = Math.max(Math.abs((left[made] = scale * block[n])), Math.abs((right[made] = scale * block[n + 1])));
      peak = Math.max(peak, size);
      isStereo ||= block[n] !== block[n + 1];
      if (size > TRIM * Math.min(peak, 1)) kept = made + 1;
      if (size > peak / 4) body = made / RATE;
    }
  }
  const channels = (isStereo ? [left, right] : [left]).map((channel) => channel.slice(0, kept));
  return { channels, peak, body, isCut: kept > room - BLOCK };
}

/** @type {(take: Take) => Promise<Analysis>} */
async function analyse(take) {
  const { channels, ...found } = await render(take);
  return {
    ...found,
    ...outline(channels),
    seconds: channels[0].length / RATE,
    lufs: loudness(channels),
    spectrogram: spectrogram(channels, found.peak || 1),
    samples: take.build.scale ? channels[0] : undefined,
  };
}

addEventListener("message", async ({ data }) => postMessage(await analyse(data).catch((error) => `${error}`)));
