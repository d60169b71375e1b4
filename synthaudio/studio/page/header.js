// The header has the preset's name, the transport and the level. The footer says what is going on.
/** @import { Session } from "./session.js" */
import { byId, showPeak } from "./dom.js";

const SLOW = 400; // milliseconds of work, after which it is shown and can be cancelled
const DOING = { build: "Building…", probe: "Building the node…", download: "Rendering the file…", roll: "Listing the notes…", analysis: "Measuring…" };

/** Return a function that brings the level and the clock up to date. @param {Session} session */
export function setUpHeader(session) {
  const { deck } = session;
  const isPausable = () => session.build?.kind === "music" && deck.state === "playing";
  let timer = 0;

  const showName = () => {
    const { name, id, build, isSaved } = session;
    document.title = `${isSaved ? "" : "• "}${name} – synthaudio studio`;
    byId("name").textContent = name;
    byId("name").classList.toggle("unsaved", !isSaved);
    byId("bundled").hidden = !id.startsWith("library/");
    byId("description").textContent = byId("description").title = build?.description ?? "";
    byId("revert").hidden = isSaved;
    if (location.hash !== `#${encodeURIComponent(id)}`) history.replaceState(null, "", `#${encodeURIComponent(id)}`);
  };
  const showWork = () => {
    const busy = Object.entries(DOING).find(([queue]) => session.queues[/** @type {keyof DOING} */ (queue)].isBusy);
    document.body.ariaBusy = `${!!busy}`;
    byId("doing").textContent = busy?.[1] ?? "";
    if (busy) timer ||= setTimeout(() => (byId("work").hidden = false), SLOW);
    else [timer, byId("work").hidden] = [clearTimeout(timer) ?? 0, true];
  };

  byId("play").onclick = () => (isPausable() ? deck.pause() : session.play());
  byId("stop").onclick = () => session.stop();
  byId("cancel").onclick = () => {
    for (const queue of Object.values(session.queues)) queue.cancel();
    session.say("Cancelled.");
  };
  deck.addEventListener("state", () => {
    byId("play").textContent = isPausable() ? "Pause" : "Play";
    byId("play").classList.toggle("pausing", isPausable());
  });
  session.on(["version", "build", "disk"], showName);
  session.on(["busy"], showWork);
  session.on(["notice"], () => (byId("notice").textContent = byId("notice").title = session.notice));

  return () => {
    const { player } = deck;
    const clock = session.build?.kind === "music" ? player?.clock : null;
    const shown = clock ? `${clock.bar}:${clock.beat} · ${Math.round(clock.tempo)} bpm` : "";
    if (byId("clock").value !== shown) byId("clock").value = shown;
    showPeak(byId("level"), player?.peak() ?? 0);
    for (const { kind, name } of player?.events() ?? []) if (kind === "fault") session.say(name);
  };
}
