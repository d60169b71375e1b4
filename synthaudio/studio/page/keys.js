// The chosen sound is played from the keys on the page, the computer's keys, or a MIDI keyboard.
/** @import { Session } from "./session.js" */
import { byId, clamp, element, isTyping, press } from "./dom.js";

const LETTERS = "AWSEDFTGYHUJKOLP"; // by where they lie on a QWERTY keyboard, from C
const NAMES = "C C# D D# E F F# G G# A A# B".split(" ");
const [MIDI_A4, NOTE_OFF, NOTE_ON, CONTROL, PEDAL] = [69, 0x80, 0x90, 0xb0, 64];

/** @param {Session} session */
export function setUpKeys(session) {
  /** @type {HTMLSelectElement} */
  const choice = byId("sound");
  /** What lets each note go, by what holds it. @type {Map<string, Promise<(() => void) | void>>} */
  const held = new Map();
  /** The MIDI keys that are up, but held by the pedal. @type {Set<string> | null} */
  let pedalled = null;
  let [octave, home] = [4, NaN];

  /** @param {string} holder */
  const release = (holder) => {
    held.get(holder)?.then((letGo) => letGo?.());
    held.delete(holder);
    keys.forEach((key, n) => press(key, held.has(`Key${LETTERS[n]}`)));
  };
  /** @type {(holder: string, number: number, velocity?: number) => void} */
  const strike = (holder, number, velocity) => {
    release(holder);
    held.set(holder, session.deck.strike(number - MIDI_A4, velocity).catch(session.fail));
  };
  /** @param {number} n */
  const strikeKey = (n) => {
    strike(`Key${LETTERS[n]}`, 12 * (octave + 1) + n);
    press(keys[n], true);
  };
  const keys = [...LETTERS].map((letter, n) => {
    const key = element("button", { className: NAMES[n % 12].length > 1 ? "black" : "white", tabIndex: -1 }, letter);
    key.onpointerdown = ({ pointerId }) => {
      key.setPointerCapture(pointerId);
      strikeKey(n);
    };
    key.onlostpointercapture = () => release(`Key${letter}`);
    return key;
  });
  /** @param {number} next */
  const setOctave = (next) => {
    octave = clamp(next, 0, 8);
    byId("octave").value = `C${octave}`;
    keys.forEach((key, n) => (key.ariaLabel = NAMES[n % 12] + (octave + Math.floor(n / 12))));
  };

  /** @param {MIDIMessageEvent} message */
  const obey = ({ data }) => {
    const [status = 0, number = 0, value = 0] = data ?? [];
    const [kind, holder] = [status & 0xf0, `MIDI ${status & 0x0f} ${number}`];
    if (kind === NOTE_ON && value) {
      pedalled?.delete(holder);
      strike(holder, number, value / 127);
    } else if (kind === NOTE_ON || kind === NOTE_OFF) {
      if (pedalled) pedalled.add(holder);
      else release(holder);
    } else if (kind === CONTROL && number === PEDAL) {
      if (value < 64) pedalled?.forEach(release);
      pedalled = value < 64 ? null : (pedalled ?? new Set());
    }
  };
  const listenToMidi = async () => {
    if (!navigator.requestMIDIAccess) throw new Error("This browser has no Web MIDI.");
    const access = await navigator.requestMIDIAccess();
    access.onstatechange = () => access.inputs.forEach((input) => (input.onmidimessage = obey));
    access.onstatechange(new MIDIConnectionEvent("statechange"));
    press(byId("midi"), true);
    session.say(access.inputs.size ? "Listening for MIDI." : "Listening for MIDI, but no keyboard is plugged in yet.");
  };

  addEventListener("keydown", (event) => {
    if (isTyping(event) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const n = [...LETTERS].findIndex((letter) => event.code === `Key${letter}`);
    if (n >= 0) strikeKey(n);
    else setOctave(octave + ({ KeyZ: -1, KeyX: 1 }[event.code] ?? 0));
  });
  addEventListener("keyup", ({ code }) => release(code));
  addEventListener("blur", () => [...held.keys()].filter((holder) => holder.startsWith("Key")).forEach(release));
  byId("lower").onclick = () => setOctave(octave - 1);
  byId("higher").onclick = () => setOctave(octave + 1);
  byId("midi").onclick = () => listenToMidi().catch(session.fail);
  byId("keys").append(...keys);
  choice.onchange = () => session.choose({ soundName: choice.value });
  setOctave(octave);

  session.on(["take"], () => {
    if (!session.build) return;
    const { sound } = session.takeOf(session.build);
    choice.replaceChildren(...session.build.sounds.map(({ name }) => new Option(name, name, false, name === sound?.name)));
    choice.hidden = choice.length < 2;
    if (sound && sound.note !== home) setOctave(Math.floor(((home = sound.note) + MIDI_A4) / 12) - 1);
  });
}
