// The mixer has a button for each scene, and for each layer a fader, a meter, mute and solo.
/** @import { Layer } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, decibels, element, isPressed, press, showPeak, shownLevel, toggle } from "./dom.js";

const FADE = 0.02; // seconds
const SETTLING = 250; // milliseconds before a fader that was moved follows the music again

/** Return the soloed layers, with those that feed them and those through which they are heard. @type {(layers: Layer[], soloed: string[]) => Set<string>} */
function heardWith(layers, soloed) {
  const heard = new Set(soloed);
  const targets = (/** @type {Layer} */ { output, sends }) => (output ? [output, ...sends] : sends);
  for (const name of heard) for (const layer of layers) if (targets(layer).includes(name)) heard.add(layer.name);
  for (const name of heard) for (const layer of layers) if (layer.name === name) targets(layer).forEach((target) => heard.add(target));
  return heard;
}

/** @type {(name: string, moved: (value: number) => void, switched: () => void) => any} */
function stripFor(name, moved, switched) {
  const fader = element("input", { type: "range", min: "0", max: "2", step: "0.01", value: "1", ariaLabel: `Fader of ${name}` });
  const [meter, level] = [element("meter", { ariaLabel: `Level of ${name}` }), element("output", { ariaLive: "off" })];
  const mute = toggle({ className: "mute", ariaLabel: `Mute ${name}` }, "M", switched);
  const solo = toggle({ className: "solo", ariaLabel: `Solo ${name}` }, "S", switched);
  const label = element("span", { className: "name", title: name }, name);
  const row = element("div", { className: "strip" }, label, element("div", {}, fader, meter), level, mute, solo);
  const strip = {
    name, row, meter, mute, solo,
    /** Where the user has put it, until a scene moves it. @type {number | null} */
    chosen: null,
    movedAt: -Infinity,
    /** @param {number} value */
    show(value) {
      if (level.value === shownLevel(decibels(value))) return;
      [fader.valueAsNumber, level.value] = [value, shownLevel(decibels(value))];
      fader.style.setProperty("--share", `${Math.min(value / 2, 1)}`);
    },
  };
  fader.oninput = () => {
    [strip.chosen, strip.movedAt] = [fader.valueAsNumber, performance.now()];
    strip.show(strip.chosen);
    moved(strip.chosen);
  };
  strip.show(1);
  return strip;
}

/** Return a function that brings the meters and the faders up to date. @param {Session} session */
export function setUpMixer(session) {
  const { deck } = session;
  /** @type {ReturnType<typeof stripFor>[]} */
  let strips = [];
  let drawn = "";
  /** @type {HTMLElement} */
  const scenes = byId("scenes");

  // Mute and solo use a layer's volume, which no scene touches.
  const setVolumes = (fade = FADE) => {
    const soloed = strips.filter(({ solo }) => isPressed(solo)).map(({ name }) => name);
    const heard = heardWith(session.build?.layers ?? [], soloed);
    for (const { name, mute, row } of strips) {
      const isSilent = isPressed(mute) || (soloed.length > 0 && !heard.has(name));
      row.classList.toggle("silent", isSilent);
      deck.player?.volume(+!isSilent, { layer: name, fade });
    }
  };
  /** @param {string} scene */
  const enter = (scene) => {
    for (const strip of strips) strip.chosen = null;
    session.choose({ scene });
    deck.player?.scene(scene);
    session.play();
  };
  const draw = () => {
    const { layers = [], scenes: names = [], kind = "sound" } = session.build ?? {};
    if (drawn === (drawn = JSON.stringify([layers, names, kind]))) return;
    const old = new Map(strips.map((strip) => [strip.name, strip]));
    const fresh = (/** @type {string} */ name) => stripFor(name, (value) => deck.player?.fader(name, value, { fade: FADE }), setVolumes);
    strips = layers.map(({ name }) => old.get(name) ?? fresh(name));
    byId("strips").replaceChildren(...strips.map(({ row }) => row));
    scenes.replaceChildren(...names.map((name) => element("button", { value: name, onclick: () => enter(name) }, name)));
    byId("mixer").hidden = kind !== "music" && layers.length < 2 && !names.length;
  };

  session.on(["build"], draw);
  deck.addEventListener("player", () => {
    draw();
    setVolumes(0);
    for (const { name, chosen } of strips) if (chosen !== null) deck.player.fader(name, chosen);
  });

  return () => {
    const peaks = deck.layerPeaks.splice(0);
    if (byId("mixer").hidden) return;
    const state = deck.player?.state();
    strips.forEach((strip, n) => {
      showPeak(strip.meter, deck.state === "paused" ? 0 : (peaks[n] ?? 0));
      if (state && performance.now() - strip.movedAt > SETTLING) strip.show(state.faders[strip.name] ?? 1);
    });
    const scene = state ? deck.player.clock.scene : (session.scene ?? session.build?.scene);
    for (const button of scenes.querySelectorAll("button")) {
      if (isPressed(button) !== (button.value === scene)) press(button, button.value === scene);
      button.classList.toggle("waiting", !!state && button.value === session.scene && button.value !== scene);
    }
  };
}
