// The piano roll draws one playing of the music, from its start in the chosen scene. A click seeks.
/** @import { Roll } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, clamp, element, surface } from "./dom.js";
import { Refusal, ask } from "./server.js";

const RULER = 16; // pixels
/** @type {(part: number) => string} */
const colourOf = (part) => `oklch(0.78 0.13 ${(180 + 137.5 * part) % 360})`;

/** @param {Roll | null} roll */
function draw(roll) {
  const { context, width, height, colour } = surface(byId("roll"));
  if (!roll?.notes.length) return;
  const { notes, bars, length } = roll;
  const pitches = notes.map((note) => note[2]);
  const [lowest, highest] = [Math.min(...pitches) - 2, Math.max(...pitches) + 2];
  const [beat, semitone] = [width / length, (height - RULER) / (highest - lowest)];
  const every = 2 ** Math.max(Math.ceil(Math.log2((bars.length * 32) / width)), 0);
  context.fillStyle = colour("grid");
  for (let c = Math.ceil(lowest / 12) * 12; c < highest; c += 12) context.fillRect(0, RULER + (highest - c) * semitone, width, 1);
  for (let bar = 0; bar < bars.length; bar += every) {
    context.fillStyle = colour("grid");
    context.fillRect(bars[bar] * beat, 0, 1, height);
    context.fillStyle = colour("legend");
    context.fillText(`${bar + 1}`, bars[bar] * beat + 4, 12);
  }
  for (const [start, end, pitch, part, isHeard] of notes) {
    const thickness = clamp(semitone, 2, 8);
    [context.fillStyle, context.globalAlpha] = [colourOf(part), isHeard ? 1 : 0.14];
    context.fillRect(start * beat, RULER + (highest - pitch) * semitone - thickness / 2, Math.max((end - start) * beat - 0.5, 1), thickness);
  }
}

/** Return a function that moves the playhead. @param {Session} session */
export function setUpRoll(session) {
  const { deck } = session;
  /** @type {HTMLCanvasElement} */
  const canvas = byId("roll");
  /** @type {Roll | null} */
  let roll = null;

  /** @param {Roll | null} next */
  const show = (next) => {
    draw((roll = next));
    const keys = (roll?.parts ?? []).map((name, part) => {
      const key = element("span", {}, name);
      key.style.setProperty("--part", colourOf(part));
      return key;
    });
    byId("parts").replaceChildren(...keys);
    canvas.ariaValueMax = `${Math.max((roll?.bars.length ?? 0) - 1, 1)}`;
  };
  /** @param {number} bar */
  const seek = async (bar) => {
    await deck.play();
    deck.player?.seek(`${Math.max(bar, 1)}:1`);
  };
  /** @param {boolean} isRoll */
  const showTab = (isRoll) => {
    byId("figures").classList.toggle("rolling", isRoll);
    [byId("graph-tab").ariaPressed, byId("roll-tab").ariaPressed] = [!isRoll, isRoll];
  };

  canvas.onclick = ({ offsetX }) => {
    const place = (offsetX / canvas.clientWidth) * (roll?.length ?? 0);
    if (roll) seek(roll.bars.findLastIndex((start) => start <= place) + 1).catch(session.fail);
  };
  canvas.onkeydown = ({ key }) => {
    const bar = deck.player?.clock.bar ?? 1;
    const wanted = { ArrowLeft: bar - 1, ArrowRight: bar + 1, Home: 1 }[key];
    if (wanted !== undefined) seek(wanted).catch(session.fail);
  };
  byId("graph-tab").onclick = () => showTab(false);
  byId("roll-tab").onclick = () => showTab(true);
  new ResizeObserver(() => draw(roll)).observe(canvas);
  session.on(["opened"], () => show(null));
  session.on(["build"], () => {
    const isMusic = session.build?.kind === "music";
    if (!session.build || byId("roll-tab").hidden !== isMusic) return;
    byId("roll-tab").hidden = !isMusic;
    showTab(isMusic);
  });
  session.on(["take"], () => {
    if (session.build?.kind !== "music") return;
    session.queues.roll.run(async (signal) => {
      const { history } = session;
      const next = await ask("roll", session.request, signal).catch((error) => {
        if (!(error instanceof Refusal && session.mistakes.length)) throw error;
      });
      if (next && history === session.history) show(next);
    });
  });

  return () => {
    const clock = roll?.length ? deck.player?.clock : null;
    byId("roll-head").hidden = !clock;
    if (!clock || !roll) return;
    // Tracks repeat, so past its end the music is shown from its start again.
    const bar = (clock.bar - 1) % (roll.bars.length - 1);
    const place = Math.min(roll.bars[bar] + clock.beat - 1 + clock.phase, roll.bars[bar + 1]);
    byId("roll-head").style.left = `${(100 * place) / roll.length}%`;
    canvas.ariaValueNow = `${bar + 1}`;
  };
}
