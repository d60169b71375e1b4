// The pad is the ground seen from above, with the listener at its centre, facing up.
/** @import { Session } from "./session.js" */
import { byId, clamp } from "./dom.js";

const REACH = 8; // metres from the centre to an edge
const SHORTEST_REPEAT = 0.3; // seconds

/** @param {Session} session */
export function setUpPad(session) {
  const { deck } = session;
  /** @type {HTMLElement} */
  const pad = byId("pad");
  /** @type {Promise<(() => void) | void> | null} */
  let held = null;
  let timer = 0;

  /** @param {[x: number, z: number] | null} place */
  const moveTo = (place) => {
    const [x, z] = (place ?? [0, 0]).map((metres) => Math.round(10 * clamp(metres, -REACH, REACH)) / 10);
    deck.move(place && [x, 0, z]);
    Object.assign(byId("source").style, { left: `${50 + (50 * x) / REACH}%`, top: `${50 + (50 * z) / REACH}%` });
    byId("source").hidden = byId("unplace").hidden = !place;
    byId("place").value = place ? `${Math.abs(x)} m ${x < 0 ? "left" : "right"}, ${Math.abs(z)} m ${z > 0 ? "behind" : "ahead"}` : "";
  };
  const letGo = () => {
    clearTimeout(timer);
    held?.then((release) => release?.());
    held = null;
  };
  // The sound repeats for as long as it is being moved.
  const sound = () => {
    letGo();
    held = deck.strike(null).catch(session.fail);
    const seconds = session.build?.kind === "sound" ? (session.analysis?.seconds ?? 1) : 1;
    timer = setTimeout(sound, 1000 * Math.max(seconds, SHORTEST_REPEAT));
  };
  /** @param {PointerEvent} event */
  const follow = ({ clientX, clientY }) => {
    const { left, top, width, height } = pad.getBoundingClientRect();
    moveTo([REACH * ((2 * (clientX - left)) / width - 1), REACH * ((2 * (clientY - top)) / height - 1)]);
  };

  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    pad.onpointermove = follow;
    follow(event);
    sound();
  };
  pad.onlostpointercapture = () => {
    pad.onpointermove = null;
    letGo();
  };
  pad.onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const [x, , z] = deck.position ?? [0, 0, 0];
    moveTo([x + step[0], z + step[1]]);
    if (!held) sound();
  };
  pad.onkeyup = pad.onblur = letGo;
  byId("unplace").onclick = () => moveTo(null);
  session.on(["opened"], () => moveTo(null));
}
