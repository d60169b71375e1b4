// The session is the preset that is open: its versions, its last good build, and what is heard of it.
// Every panel changes it through these methods, and redraws at its events.
/** @import { Analysis, Build, Knob, Problem, Stored, Take, Version } from "./types.js" */
/** @import { Unsaved } from "./unsaved.js" */
import { Analyser } from "./analyser.js";
import { Deck } from "./deck.js";
import { clamp } from "./dom.js";
import { History } from "./history.js";
import { Queue } from "./queue.js";
import { Refusal, ask, askForBuild } from "./server.js";

const SETTLING = 250; // milliseconds after a slider's last move
const SHORTEST_REPEAT = 0.2; // seconds between the playings of a sound whose slider is moving
const LONG_SOUND = 1; // seconds; one that is loud for longer is turned as it plays

/** @typedef {"opened" | "version" | "build" | "take" | "problems" | "analysis" | "probe" | "busy" | "disk" | "notice"} SessionEvent */
/** @type {(text: string) => Version} */
const plain = (text) => ({ text, params: {}, seed: null });

export class Session {
  id = "";
  /** The file as it is now. @type {Stored} */
  disk = { text: "", stamp: null };
  /** The stamp of the file from which the work began. @type {Stored["stamp"]} */
  stamp = null;
  history = new History(plain(""));
  /** @type {Build | null} */
  build = null;
  /** @type {Problem[]} */
  mistakes = [];
  /** @type {(Analysis & { version: Version, key: string }) | null} */
  analysis = null;
  /** The node that is heard and seen alone. @type {{ instrument: string, node: string, analysis?: Analysis } | null} */
  probe = null;
  /** @type {string | null} */
  scene = null;
  soundName = "";
  notice = "";
  deck = new Deck(() => askForBuild("build", { ...this.request, text: this.#builtText, isUnarranged: true }));

  #events = new EventTarget();
  #queue = () => new Queue(this.fail, () => this.emit("busy"));
  /** @param {unknown} error */
  fail = (error) => this.say(error instanceof Error ? error.message : `${error}`);
  queues = { build: this.#queue(), analysis: this.#queue(), probe: this.#queue(), roll: this.#queue(), download: this.#queue() };
  #analysers = { whole: new Analyser(), node: new Analyser() };
  #builtText = "";
  #openings = 0;
  /** These say whether the next build is to be played, and whether it was typed. */
  #wishes = { plays: false, playsIfChanged: false, isTyped: false };
  #timers = { settling: 0, repeat: 0 };

  /** @param {Unsaved} unsaved */
  constructor(unsaved) {
    this.unsaved = unsaved;
  }

  /** @type {(names: SessionEvent[], listener: () => void) => void} */
  on(names, listener) {
    for (const name of names) this.#events.addEventListener(name, listener);
  }

  /** @param {...SessionEvent} names */
  emit(...names) {
    for (const name of names) this.#events.dispatchEvent(new Event(name));
  }

  /** @param {string} notice */
  say(notice) {
    this.notice = notice;
    this.emit("notice");
  }

  get name() {
    return this.id.replace(/.*\/|\.toml$/gi, "");
  }

  get version() {
    return this.history.version;
  }

  get isSaved() {
    const { text, params, seed } = this.version;
    const isStored = text === this.disk.text && (this.disk.stamp !== null || !text);
    return isStored && !Object.keys(params).length && seed === null;
  }

  /** What the server needs to know to make the sound. */
  get request() {
    return { id: this.id, ...this.version, scene: this.scene };
  }

  /** @param {Knob} knob */
  valueOf({ name, min, max, default: usual }) {
    return Object.hasOwn(this.version.params, name) ? clamp(this.version.params[name], min, max) : usual;
  }

  /** @type {(build: Build, soundName?: string) => Take} */
  takeOf(build, soundName = this.soundName) {
    return {
      build,
      params: Object.fromEntries(build.knobs.map((knob) => [knob.name, this.valueOf(knob)])),
      seed: BigInt(this.version.seed ?? build.seed),
      scene: build.scenes.find((scene) => scene === this.scene) ?? null,
      sound: build.sounds.find(({ name }) => name === soundName) ?? build.sounds[0],
    };
  }

  // Files

  /** @type {(id: string, plays: boolean) => Promise<void>} */
  async open(id, plays) {
    const opening = ++this.#openings;
    const { text, stamp } = await ask("read", { id });
    if (opening !== this.#openings) return;
    const kept = this.unsaved.get(id);
    [this.id, this.disk, this.stamp] = [id, { text, stamp }, kept ? kept.stamp : stamp];
    this.history = new History(plain(text));
    if (kept) this.history.add(kept.version, "Unsaved work", false);
    if (this.isSaved) this.stamp = stamp;
    this.build = this.analysis = this.probe = this.scene = null;
    [this.mistakes, this.soundName, this.notice] = [[], "", ""];
    this.deck.clear();
    this.#storeUnsaved();
    this.emit("opened", "version", "build", "problems", "analysis", "probe", "disk", "notice");
    this.#wishes = { plays, playsIfChanged: false, isTyped: false };
    this.#rebuild();
  }

  /** Follow an edit from another editor, unless that would hide unsaved text. What it uses may have changed too. */
  async refresh() {
    const [id, known] = [this.id, this.disk];
    if (!id) return;
    const { text, stamp } = await ask("read", { id });
    if (id !== this.id || known !== this.disk) return;
    // An editor may delete a file before it writes the new one.
    const follows = this.version.text === known.text && [this.stamp, null].includes(known.stamp) && stamp !== null;
    this.disk = { text: stamp === null ? known.text : text, stamp };
    if (follows && stamp !== known.stamp) this.loadFromDisk();
    else this.#rebuild({ playsIfChanged: !!this.build });
    this.#storeUnsaved();
    this.emit("disk");
  }

  loadFromDisk() {
    this.stamp = this.disk.stamp;
    this.change({ text: this.disk.text }, "Changed on disk", { isTyped: true });
    this.emit("disk");
  }

  revert() {
    this.stamp = this.disk.stamp;
    this.change(plain(this.disk.text), "Reverted");
    this.emit("disk");
  }

  /** Take note that a version has been written, as this file. @type {(id: string, version: Version, stored: Stored) => void} */
  saved(id, version, { text, stamp }) {
    this.unsaved.delete(this.id);
    [this.id, this.disk, this.stamp] = [id, { text, stamp }, stamp];
    if (this.version === version) this.history.add(plain(text), "Saved", false); // unless typing went on
    this.#storeUnsaved();
    this.emit("version", "disk");
    this.#rebuild();
  }

  #storeUnsaved() {
    try {
      if (this.isSaved) this.unsaved.delete(this.id);
      else this.unsaved.set(this.id, this.version, this.stamp);
    } catch {
      this.say("The browser has no room to keep this work, so save it soon.");
    }
  }

  // Versions

  /** @type {(changes: Partial<Version>, label: string, how?: { isGradual?: boolean, isTyped?: boolean }) => void} */
  change(changes, label, { isGradual = false, isTyped = false } = {}) {
    const before = this.version;
    this.history.add({ ...before, ...changes }, label, isGradual);
    this.#follow(before, isGradual, isTyped);
  }

  /** @type {(values: [Knob, number][], label: string, isGradual?: boolean) => void} */
  turn(values, label, isGradual = false) {
    const params = new Map(Object.entries(this.version.params));
    for (const [knob, value] of values) {
      if (value === knob.default) params.delete(knob.name);
      else params.set(knob.name, value);
    }
    this.change({ params: Object.fromEntries(params) }, label, { isGradual });
  }

  /** @param {number} place */
  goTo(place) {
    const before = this.version;
    this.history.goTo(place);
    if (this.version !== before) this.#follow(before, false, false);
  }

  /** @type {(before: Version, isGradual: boolean, isTyped: boolean) => void} */
  #follow(before, isGradual, isTyped) {
    const { build, version } = this;
    if (!build || version.text !== before.text) {
      this.#rebuild({ isTyped, playsIfChanged: true, plays: !isTyped && build?.kind !== "music" });
    } else if (version.seed !== before.seed) {
      this.queues.build.run(() => this.#load(build.kind !== "music"));
      this.#settle();
    } else {
      this.deck.turn(this.takeOf(build));
      this.#audition(isGradual);
      this.#settle();
    }
    this.#storeUnsaved();
    this.emit("version");
  }

  /** Rebuild once the sliders rest, as a param that is read at the start, such as a tempo, is part of the build. */
  #settle() {
    clearTimeout(this.#timers.settling);
    this.#timers.settling = setTimeout(() => this.#rebuild({ playsIfChanged: true }), SETTLING);
  }

  // Builds

  #rebuild({ plays = false, playsIfChanged = false, isTyped = false } = {}) {
    const wishes = this.#wishes;
    wishes.plays ||= plays;
    wishes.playsIfChanged ||= playsIfChanged;
    wishes.isTyped ||= isTyped;
    this.queues.build.run(async (signal) => {
      const { request, history } = this;
      const answer = await askForBuild("build", request, signal).catch((error) => {
        if (error instanceof Refusal) return error;
        throw error;
      });
      if (history !== this.history) return;
      this.mistakes = answer instanceof Refusal ? answer.mistakes : [];
      if (answer instanceof Refusal) return this.emit("problems");
      const granted = { ...wishes };
      if (request.text === this.version.text) Object.assign(wishes, { plays: false, playsIfChanged: false, isTyped: false });
      if (granted.isTyped && this.build) this.#yieldToText(this.build, answer);
      [this.build, this.#builtText] = [answer, request.text];
      await this.#load(granted.plays, granted.playsIfChanged && answer.kind !== "music");
    });
  }

  /** Let a default or a seed that has just been typed win over its slider. @type {(old: Build, build: Build) => void} */
  #yieldToText(old, build) {
    const { text, params, seed } = this.version;
    const usual = new Map(old.knobs.map((knob) => [knob.name, knob.default]));
    const steady = new Set(build.knobs.filter((knob) => usual.get(knob.name) === knob.default).map((knob) => knob.name));
    const kept = Object.entries(params).filter(([name]) => steady.has(name));
    if (kept.length === Object.keys(params).length && old.seed === build.seed) return;
    this.history.version = { text, params: Object.fromEntries(kept), seed: old.seed === build.seed ? seed : null };
    this.#storeUnsaved();
    this.#settle();
    this.emit("version");
  }

  /** Give the build to the deck, and measure it only once it sounds. @type {(plays: boolean, playsIfChanged?: boolean) => Promise<void>} */
  async #load(plays, playsIfChanged = false) {
    if (!this.build) return;
    try {
      const isChanged = await this.deck.load(this.takeOf(this.build));
      plays ||= playsIfChanged && isChanged;
      if (plays && !this.probe) await this.deck.play();
    } finally {
      this.emit("build", "problems", "take");
    }
    this.#analyse();
    this.#analyseNode(plays);
  }

  #analyse() {
    this.queues.analysis.run(async (signal) => {
      const { build, version, history } = this;
      if (!build) return;
      const take = this.takeOf(build);
      const key = JSON.stringify([build.stamp, take.params, `${take.seed}`, take.scene, take.sound]);
      const analysis = this.analysis?.key === key ? this.analysis : await this.#analysers.whole.analyse(take, signal);
      if (history !== this.history) return;
      this.analysis = { ...analysis, version, key };
      this.emit("analysis");
    });
  }

  /** @param {boolean} plays */
  #analyseNode(plays) {
    const { probe, build } = this;
    if (!probe) return;
    const { instrument, node } = probe;
    if (!build?.graphs.some((graph) => graph.instrument === instrument && graph.nodes.some(({ name }) => name === node))) {
      return this.isolate(null);
    }
    this.queues.probe.run(async (signal) => {
      const alone = await askForBuild("probe", { ...this.request, text: this.#builtText, instrument, node }, signal);
      probe.analysis = await this.#analysers.node.analyse(this.takeOf(alone, instrument), signal);
      this.emit("analysis");
      if (plays && probe === this.probe) this.play();
    });
  }

  // Playing

  play() {
    const samples = this.probe?.analysis?.samples;
    if (samples) this.deck.playNode(samples);
    else if (!this.probe) this.deck.play().catch(this.fail);
  }

  stop() {
    clearTimeout(this.#timers.repeat);
    this.#wishes.plays = false;
    this.deck.stop();
  }

  /** Let a change of params be heard. @param {boolean} isGradual */
  #audition(isGradual) {
    clearTimeout(this.#timers.repeat);
    if (this.probe) return this.#analyseNode(true);
    if (this.build?.kind === "music") return;
    const [body, { elapsed }] = [this.analysis?.body ?? 0, this.deck];
    const wait = isGradual ? SHORTEST_REPEAT - elapsed : 0;
    if (isGradual && body > LONG_SOUND && elapsed < body) return this.#analyse();
    if (wait > 0) this.#timers.repeat = setTimeout(() => this.#audition(false), 1000 * wait);
    else this.play();
    if (wait > 0 || !isGradual) this.#analyse();
  }

  /** Hear and see one node alone, or with `null` the whole again. @param {{ instrument: string, node: string } | null} place */
  isolate(place) {
    this.probe = place && { ...place };
    if (place && this.build?.kind === "music") this.deck.pause();
    else if (this.build?.kind !== "music") this.deck.stop();
    this.#analyseNode(true);
    this.emit("probe", "analysis");
  }

  /** @param {{ scene?: string, soundName?: string }} choice */
  choose(choice) {
    Object.assign(this, choice);
    if (!this.build) return;
    this.deck.turn(this.takeOf(this.build));
    this.#analyse();
    this.emit("take");
  }
}
