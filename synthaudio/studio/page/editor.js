// The editor is a plain text area under a coloured copy of its text, whose numbers can be dragged.
/** @import { Found } from "./numbers.js" */
/** @import { Session } from "./session.js" */
import { byId, element } from "./dom.js";
import { highlighted, insideStrings } from "./highlight.js";
import { moved, numberAt } from "./numbers.js";

const MOST_LETTERS = 100_000; // a longer text is not coloured
const MOST_SHOWN = 500_000; // and one longer than this is too much for a text area
const PIXELS_A_STEP = 4;

/** @type {HTMLTextAreaElement} */
const field = byId("text");
/** @type {HTMLElement} */
const copy = byId("colours");
/** Each line that is drawn, led by whether it is inside a string. @type {string[]} */
let drawn = [];

/** Redraw only the lines that have changed. */
function draw() {
  const isPlain = field.value.length > MOST_LETTERS;
  const lines = isPlain ? [] : field.value.split("\n");
  const inside = insideStrings(lines);
  const keys = lines.map((line, n) => +inside[n] + line);
  const most = Math.min(keys.length, drawn.length);
  let [head, tail] = [0, 0];
  while (head < most && keys[head] === drawn[head]) head++;
  while (head + tail < most && keys.at(-1 - tail) === drawn.at(-1 - tail)) tail++;
  for (const row of [...copy.children].slice(head, drawn.length - tail)) row.remove();
  const next = copy.children[head] ?? null;
  for (let n = head; n < keys.length - tail; n++) copy.insertBefore(highlighted(lines[n], inside[n]), next);
  drawn = keys;
  byId("editor").classList.toggle("plain", isPlain);
}

/** @param {string} text */
function show(text) {
  field.readOnly = text.length > MOST_SHOWN;
  const shown = field.readOnly ? `# This preset is too long to edit here, but it follows another editor.\n${text.slice(0, 20_000)}` : text;
  if (shown === field.value) return;
  let kept = 0; // the caret goes to the end of what changed
  while (kept < shown.length && shown.at(-1 - kept) === field.value.at(-1 - kept)) kept++;
  field.value = shown;
  field.setSelectionRange(shown.length - kept, shown.length - kept);
  draw();
}

/** @param {number} line counts from 1 */
const startOf = (line) => field.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);

/** @param {number} line */
function goToLine(line) {
  field.focus({ preventScroll: true });
  field.setSelectionRange(startOf(line), startOf(line));
  copy.children[line - 1]?.scrollIntoView({ block: "center" });
}

/** @param {Session} session */
function showProblems({ mistakes, build }) {
  const [kind, problems] = mistakes.length ? ["mistake", mistakes] : ["warning", build?.warnings ?? []];
  for (const row of copy.querySelectorAll(".mistake, .warning")) row.classList.remove("mistake", "warning");
  const rows = problems.map(({ line, text }) => {
    copy.children[(line ?? 0) - 1]?.classList.add(kind);
    const place = line ? [element("button", { onclick: () => goToLine(line) }, `Line ${line}`)] : [];
    return element("li", { className: kind }, ...place, text);
  });
  byId("problems").replaceChildren(...rows);
  field.ariaInvalid = `${mistakes.length > 0}`;
}

/** @param {Session} session */
export function setUpEditor(session) {
  /** @param {string} label */
  const edited = (label) => {
    draw();
    session.change({ text: field.value }, label, { isGradual: true, isTyped: true });
  };
  /** @type {(found: Found, end: number, text: string) => void} */
  const rewrite = ({ start }, end, text) => {
    if (field.readOnly || field.value.slice(start, end) === text) return;
    field.setRangeText(text, start, end, "select");
    edited("Moved a number");
  };

  field.oninput = () => field.value === session.version.text || edited("Typed"); // a paste may come as many events
  field.onkeydown = (event) => {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    const found = event.altKey && steps && numberAt(field.value, field.selectionStart);
    if (!found) return;
    event.preventDefault();
    rewrite(found, found.end, moved(found, steps, event.shiftKey));
  };
  copy.onpointerdown = (down) => {
    const span = /** @type {HTMLElement} */ (down.target);
    const line = [...copy.children].findIndex((row) => row.contains(span)) + 1;
    const found = span.dataset.column && numberAt(field.value, startOf(line) + Number(span.dataset.column));
    if (!found) return;
    down.preventDefault();
    field.focus({ preventScroll: true });
    field.setSelectionRange(found.start, found.end);
    copy.setPointerCapture(down.pointerId);
    let { end } = found;
    copy.onpointermove = ({ clientX, shiftKey }) => {
      const text = moved(found, Math.trunc((clientX - down.clientX) / PIXELS_A_STEP), shiftKey);
      rewrite(found, end, text);
      end = found.start + text.length;
    };
    copy.onlostpointercapture = () => (copy.onpointermove = null);
  };
  copy.onmousedown = (event) => event.preventDefault(); // so that the text area keeps the focus

  session.on(["opened"], () => (byId("editor").scrollTop = 0));
  session.on(["version"], () => show(session.version.text));
  session.on(["problems"], () => showProblems(session));
}
