// These controls switch between two versions at equal loudness.
/** @import { Version } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, press, shownLevel } from "./dom.js";

/**
 * One side is always the version being worked on, and the other is kept with its loudness.
 * Return a function that changes sides.
 * @param {Session} session
 */
export function setUpComparing(session) {
  let side = "a";
  /** @type {{ version: Version, lufs: number } | null} */
  let other = null;
  let [lufs, isWaiting] = [NaN, false];

  const show = () => {
    // Only the louder is changed, and downwards, so that neither can clip.
    const difference = other ? other.lufs - lufs : 0;
    const trim = Number.isFinite(difference) ? Math.min(difference, 0) : 0;
    session.deck.trim = 10 ** (trim / 20);
    for (const name of "ab") press(byId(name), name === side && !!other);
    byId("trim").value = other ? `${shownLevel(trim)} dB` : "";
    byId("end-comparing").hidden = !other;
  };
  const swap = () => {
    // A side is kept only once it has been measured.
    isWaiting = session.analysis?.version !== session.version && !session.mistakes.length;
    if (isWaiting) return;
    const [now, next] = [{ version: session.version, lufs }, other];
    [side, other, lufs] = [side === "a" ? "b" : "a", now, next?.lufs ?? lufs];
    show();
    if (next) session.change(next.version, `Switched to ${side.toUpperCase()}`);
    else session.say("A is put by. Change B, and then switch between them.");
  };
  const end = () => {
    [side, other, isWaiting] = ["a", null, false];
    show();
  };

  for (const name of "ab") byId(name).onclick = () => (name === side ? session.play() : swap());
  byId("end-comparing").onclick = end;
  session.on(["opened"], end);
  session.on(["analysis"], () => {
    if (session.analysis?.version !== session.version) return;
    ({ lufs } = session.analysis);
    show();
    if (isWaiting) swap();
  });
  return swap;
}
