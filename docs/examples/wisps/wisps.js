// First export the sound: synthaudio export wisps.toml --target web --out sound
import { Player } from "./sound/wisps.js";

const METRE = 40; // pixels
const canvas = document.querySelector("canvas");
const status = document.querySelector("#status");
const pen = canvas.getContext("2d");
const player = await Player.open();

const anywhere = () => ({ x: 1 + 16 * Math.random(), y: 1 + 10 * Math.random() });
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const inSpace = ({ x, y }) => [x, 0, y]; // the listener faces up the screen

const you = { x: 9, y: 6 };
const shade = { x: 1, y: 1 };
let [goal, wisp, score, walked, flash, then] = [null, anywhere(), 0, 0, 0, 0];
const moan = player.play("hum", { gate: Infinity, position: inSpace(shade) });

/** Move one thing towards another, and return how far it went. */
function approach(thing, target, most) {
  const distance = apart(thing, target);
  const step = Math.min(most, distance);
  if (step) {
    thing.x += ((target.x - thing.x) * step) / distance;
    thing.y += ((target.y - thing.y) * step) / distance;
  }
  return step;
}

function update(seconds) {
  walked += approach(you, goal, 4 * seconds);
  approach(shade, you, (1 + score / 5) * seconds);
  player.listener(inSpace(you));
  moan.move(inSpace(shade));
  if (walked > 1.2) {
    walked = 0;
    player.play("footstep", { velocity: 0.4 });
  }
  if (apart(you, wisp) < 0.6) {
    player.play("coin", { position: inSpace(wisp), velocity: 0.5 });
    [wisp, score] = [anywhere(), score + 1];
  }
  if (apart(you, shade) < 0.6) {
    player.play("hit");
    Object.assign(shade, { x: you.x > 9 ? 1 : 17, y: 1 });
    score = 0;
  }
  // Asking for the scene that is playing, or is on its way, does nothing.
  const danger = apart(you, shade);
  player.scene(danger < 4 ? "battle" : danger < 8 ? "march" : "graveyard", { at: "beat", fade: 0.5 });
  status.textContent = `${score} wisps · ${player.clock.scene}`;
}

function glow({ x, y }, radius, colour) {
  const light = pen.createRadialGradient(x * METRE, y * METRE, 4, x * METRE, y * METRE, radius * METRE);
  light.addColorStop(0, colour);
  light.addColorStop(1, `${colour}00`);
  pen.fillStyle = light;
  pen.fillRect(0, 0, canvas.width, canvas.height);
}

function frame(now) {
  const seconds = Math.min((now - then) / 1000, 0.1);
  then = now;
  if (goal) update(seconds);
  flash = player.events().some((event) => event.kind === "beat") ? 1 : flash * 0.02 ** seconds;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  glow(shade, 1.2 + 0.4 * flash, "#a0307c");
  glow(wisp, 0.4 + 0.2 * flash, "#80f0e0");
  glow(you, 0.7, "#ffd070");
  requestAnimationFrame(frame);
}

canvas.onpointerdown = canvas.onpointermove = (event) => {
  const scale = canvas.width / canvas.clientWidth / METRE;
  if (goal || event.buttons) goal = { x: event.offsetX * scale, y: event.offsetY * scale };
};
requestAnimationFrame(frame);
