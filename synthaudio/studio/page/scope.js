// The scope draws the waveform and the spectrogram, and shows the length, peak and loudness.
/** @import { Analysis } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, decibels, shownLevel, surface } from "./dom.js";
import { COLUMNS, HIGHEST_HZ, LOWEST_HZ, ROWS } from "./measures.js";

const HEAT = [[15, 19, 24], [20, 34, 58], [24, 78, 108], [38, 152, 146], [178, 222, 140], [255, 250, 220]];
const PALETTE = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) ** 1.3 * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(place));
  return [...low.map((value, n) => value + (high[n] - value) * (place % 1)), 255];
});

/** @type {(value: number) => string} */
const brief = (value) => `${Number(value.toPrecision(3))}`.replace("-", "−");

/** @type {(analysis: Analysis | null | undefined) => void} */
function drawWaveform(analysis) {
  const { context, width, height, colour } = surface(byId("waveform"));
  if (!analysis) return;
  const { lows, highs, peak, seconds } = analysis;
  const y = (/** @type {number} */ value) => height / 2 - (value / (peak || 1)) * (height / 2 - 8);
  const tick = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5].find((size) => seconds / size < 8) ?? 10;
  context.fillStyle = colour("grid");
  context.fillRect(0, height / 2, width, 1);
  for (let time = tick; time < seconds; time += tick) context.fillRect((time / seconds) * width, 0, 1, height);
  highs.forEach((value, n) => context.lineTo((n * width) / COLUMNS, y(value) - 0.5));
  for (let n = COLUMNS - 1; n >= 0; n--) context.lineTo((n * width) / COLUMNS, y(lows[n]) + 0.5);
  context.fillStyle = colour("trace");
  context.fill();
  context.fillStyle = colour("legend");
  for (let time = tick; time < 0.92 * seconds; time += tick) context.fillText(`${brief(time)} s`, (time / seconds) * width + 4, height - 4);
}

/** @type {(analysis: Analysis | null | undefined) => void} */
function drawSpectrogram(analysis) {
  const { context, width, height, colour } = surface(byId("spectrogram"));
  if (!analysis) return;
  const [image, picture] = [new ImageData(COLUMNS, ROWS), new OffscreenCanvas(COLUMNS, ROWS)];
  analysis.spectrogram.forEach((level, n) => {
    image.data.set(PALETTE[level], 4 * ((ROWS - 1 - (n % ROWS)) * COLUMNS + Math.floor(n / ROWS)));
  });
  picture.getContext("2d")?.putImageData(image, 0, 0);
  context.drawImage(picture, 0, 0, width, height);
  context.textAlign = "right";
  for (const [hertz, label] of Object.entries({ 100: "100 Hz", 1000: "1 kHz", 10_000: "10 kHz" })) {
    const y = height * (1 - Math.log(+hertz / LOWEST_HZ) / Math.log(HIGHEST_HZ / LOWEST_HZ));
    context.fillStyle = colour("grid");
    context.fillRect(0, y, width, 1);
    context.fillStyle = colour("display");
    context.fillRect(width - 44, y - 6, 44, 13);
    context.fillStyle = colour("legend");
    context.fillText(label, width - 4, y + 4);
  }
}

/** Return a function that moves the playhead. @param {Session} session */
export function setUpScope(session) {
  const shown = () => (session.probe ? session.probe.analysis : session.analysis);
  const draw = () => {
    const [analysis, { probe }] = [shown(), session];
    drawWaveform(analysis);
    drawSpectrogram(analysis);
    byId("whole").hidden = byId("range-readout").hidden = !probe;
    byId("peak-readout").hidden = byId("loudness-readout").hidden = !!probe;
    byId("whole").textContent = `${probe?.node} alone ×`;
    byId("length").value = analysis ? `${analysis.isCut ? "first " : ""}${analysis.seconds.toFixed(analysis.isCut ? 0 : 2)} s` : "";
    byId("peak").value = analysis ? `${shownLevel(decibels(analysis.peak))} dBFS` : "";
    byId("peak").classList.toggle("over", !!analysis && analysis.peak > 1);
    byId("loudness").value = analysis ? `${shownLevel(analysis.lufs)} LUFS` : "";
    byId("range").value = analysis ? `${brief(Math.min(...analysis.lows))} to ${brief(Math.max(...analysis.highs))}` : "";
  };
  byId("whole").onclick = () => session.isolate(null);
  session.on(["analysis"], draw);
  new ResizeObserver(draw).observe(byId("waveform"));

  return () => {
    const share = session.deck.elapsed / (shown()?.seconds ?? 0);
    const isShown = share < 1 && (session.build?.kind !== "music" || !!session.probe);
    byId("playhead").hidden = !isShown;
    if (isShown) byId("playhead").style.left = `${100 * share}%`;
  };
}
