// The deck is all that sounds. It plays a take through the `Player` of its web export.
/** @import { Build, Point, Take } from "./types.js" */

const RATE = 48_000;
const GLIDE = 0.01; // seconds
const SEEKING = 0.08; // seconds for which a new version is silent as it finds its place
const MUSIC_LATENCY = 0.02; // seconds, as in a game
const NODE_PEAK = 0.25;

/** @typedef {{ player: any, output: GainNode, take: Take }} Channel */

export class Deck extends EventTarget {
  /** This applies to a piece that plays by itself. @type {"stopped" | "playing" | "paused"} */
  state = "stopped";
  /** Where sounds are played, if they have a place. @type {Point | null} */
  position = null;
  /** The highest sample of each layer since the mixer last looked. @type {number[]} */
  layerPeaks = [];
  #context = new AudioContext({ sampleRate: RATE, latencyHint: "interactive" });
  /** @type {Take | null} */
  #take = null;
  /** @type {Channel | null} */
  #main = null;
  /** The spare player sounds the keys while a piece is not playing. @type {Promise<Channel> | null} */
  #spare = null;
  /** @type {AudioBufferSourceNode | null} */
  #node = null;
  /** @type {any} */
  #last = null;
  /** The newest voices, for the pad to move. @type {any[]} */
  #voices = [];
  /** This counts the players that were asked for, so that one which opens late is dropped. */
  #openings = 0;
  #trim = 1;
  #startedAt = -Infinity;
  #unarranged;

  /** @param {() => Promise<Build>} unarranged builds the preset without its tracks and timeline */
  constructor(unarranged) {
    super();
    this.#unarranged = unarranged;
  }

  get player() {
    return this.#main?.player;
  }

  /** The seconds since the sound was last started. */
  get elapsed() {
    return (performance.now() - this.#startedAt) / 1000;
  }

  /** @param {number} gain */
  set trim(gain) {
    this.#trim = gain;
    this.#main?.output.gain.setTargetAtTime(gain, 0, GLIDE / 4);
  }

  /**
   * Take a new version, and say whether it needs another player. The old one plays until then.
   * @param {Take} take
   */
  async load(take) {
    const old = this.#take;
    this.turn(take);
    this.#take = take;
    if (old?.build.stamp === take.build.stamp && old.seed === take.seed) return false;
    this.#dropSpare();
    if (old?.build.kind !== take.build.kind) this.#replace(null, "stopped");
    if (take.build.kind === "sound") await this.#open("stopped");
    else if (take.build.kind === "music" && this.state !== "stopped") await this.#open(this.state, true);
    return true;
  }

  /** Take the params, the scene and the sound of a take, but not its build. @param {Take} take */
  turn({ params, scene, sound }) {
    if (this.#take) this.#take = { ...this.#take, params, scene, sound };
    if (this.#main) turn(this.#main, params);
    this.#spare?.then((channel) => turn(channel, params), () => {});
  }

  /** Play from the start. Music that is playing goes on. */
  async play() {
    const take = this.#take;
    this.#stopNode();
    if (take?.build.kind === "sound") {
      if (!this.#main || !take.sound) return;
      const [options, position] = [{ seed: take.seed, gate: take.build.gate }, this.position];
      this.#last?.stop({ fade: GLIDE });
      this.#remember((this.#last = this.player.play(take.sound.name, { ...options, position })));
    } else if (this.state === "paused") {
      this.player.resume();
      this.#setState("playing");
    } else if (take && (take.build.kind === "timeline" || this.state === "stopped")) {
      await this.#open("playing");
    }
    this.#startedAt = performance.now();
  }

  pause() {
    if (this.state !== "playing") return;
    this.player.pause();
    this.#setState("paused");
  }

  stop() {
    this.#stopNode();
    for (const voice of this.#voices.splice(0)) voice.stop({ fade: GLIDE });
    this.#startedAt = -Infinity;
    if (this.#take?.build.kind !== "sound") this.#replace(null, "stopped");
  }

  clear() {
    this.stop();
    this.#dropSpare();
    this.#replace((this.#take = null), "stopped");
  }

  /**
   * Begin a note of the chosen sound, and return what lets it go.
   * @type {(note: number | null, velocity?: number) => Promise<() => void>}
   */
  async strike(note, velocity = 1) {
    const take = this.#take;
    if (!take?.sound) return () => {};
    const { name, isHeld } = take.sound;
    const isReady = take.build.kind === "sound" || this.state === "playing";
    const channel = isReady ? this.#main : await this.#openSpare(take);
    const voice = channel?.player.play(name, { note, velocity, gate: isHeld ? Infinity : null, position: this.position });
    if (voice) this.#remember(voice);
    return () => isHeld && voice?.release();
  }

  /** @param {Point | null} position */
  move(position) {
    this.position = position;
    for (const voice of position ? this.#voices.slice(-16) : []) voice.move(position);
  }

  /**
   * Play a node's samples. It may be a pitch or an envelope, so take out its offset and set its level.
   * @param {Float32Array} samples
   */
  playNode(samples) {
    this.#stopNode();
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
    const out = buffer.getChannelData(0);
    let peak = 1e-30;
    for (let n = 1; n < out.length; n++) {
      out[n] = samples[n] - samples[n - 1] + 0.998 * out[n - 1];
      peak = Math.max(peak, Math.abs(out[n]));
    }
    this.#node = new AudioBufferSourceNode(this.#context, { buffer });
    this.#node.connect(new GainNode(this.#context, { gain: NODE_PEAK / peak })).connect(this.#context.destination);
    this.#node.start();
    this.#context.resume();
    this.#startedAt = performance.now();
  }

  #stopNode() {
    this.#node?.stop();
    this.#node = null;
  }

  /** @param {any} voice */
  #remember(voice) {
    this.#voices = [...this.#voices.slice(-255), voice];
  }

  /** @param {Take} take */
  #openSpare(take) {
    return (this.#spare ??= this.#unarranged()
      .then((build) => this.#channel({ ...take, build, scene: null }, this.#trim))
      .catch((error) => {
        this.#spare = null;
        throw error;
      }));
  }

  #dropSpare() {
    this.#spare?.then(close, () => {});
    this.#spare = null;
  }

  /** @type {(take: Take, gain: number) => Promise<Channel>} */
  async #channel(take, gain) {
    const { build, params, seed, scene } = take;
    const { Player } = await import(build.script);
    // Music gets an audio thread of its own, as working out its reverbs would hold up the old version.
    const context = build.kind === "music" ? new AudioContext({ sampleRate: RATE, latencyHint: MUSIC_LATENCY }) : this.#context;
    const channel = { player: null, output: new GainNode(context, { gain }), take };
    try {
      channel.output.connect(context.destination);
      const options = { wasm: build.content, context, params, seed, scene, destination: channel.output };
      return { ...channel, player: await Player.open(options) };
    } catch (error) {
      close(channel);
      throw error;
    }
  }

  /** @type {(state: Deck["state"], keepsPlace?: boolean) => Promise<void>} */
  async #open(state, keepsPlace = false) {
    const opening = ++this.#openings;
    const channel = await this.#channel(/** @type {Take} */ (this.#take), keepsPlace ? 0 : this.#trim);
    if (opening !== this.#openings || !this.#take) return close(channel);
    const { player, output } = channel;
    if (keepsPlace) {
      const { bar, beat, phase } = this.player.clock;
      player.seek(`${bar}:${(beat + Math.min(phase, 0.999)).toFixed(3)}`);
      output.gain.setTargetAtTime(this.#trim, player.context.currentTime + SEEKING, GLIDE);
      if ((state = this.state) === "paused") player.pause();
    }
    turn(channel, this.#take.params);
    player.node.port.addEventListener("message", (/** @type {MessageEvent} */ { data }) => {
      data.layers.forEach((/** @type {number} */ peak, /** @type {number} */ n) => {
        this.layerPeaks[n] = Math.max(this.layerPeaks[n] ?? 0, peak);
      });
    });
    this.#replace(channel, state);
  }

  /** @type {(channel: Channel | null, state: Deck["state"]) => void} */
  #replace(channel, state) {
    this.#openings++;
    if (this.#main) close(this.#main);
    [this.#main, this.#last] = [channel, null];
    if (channel) this.dispatchEvent(new Event("player"));
    this.#setState(state);
  }

  /** @param {Deck["state"]} state */
  #setState(state) {
    this.state = state;
    this.dispatchEvent(new Event("state"));
  }
}

/** @type {(channel: Channel, params: Take["params"]) => void} */
function turn(channel, params) {
  const { player, take } = channel;
  const changed = Object.entries(params).filter(([name, value]) => Object.hasOwn(take.params, name) && take.params[name] !== value);
  // A note that begins next must read the new value, and not one on the way to it.
  for (const [name, value] of changed) player.set(name, value, { fade: take.build.kind === "music" ? GLIDE : 0 });
  channel.take = { ...take, params: { ...take.params, ...Object.fromEntries(changed) } };
}

/** @param {Channel} channel */
async function close({ player, output, take }) {
  await player?.close();
  output.disconnect();
  if (take.build.kind === "music") await /** @type {AudioContext} */ (output.context).close();
}
