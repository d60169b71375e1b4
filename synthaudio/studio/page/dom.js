// These are small helpers for the document. Text is always added as text, and never as markup.

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(button: Element, isPressed: boolean) => void} */
export const press = (button, isPressed) => button.setAttribute("aria-pressed", `${isPressed}`);

/** @type {(button: Element) => boolean} */
export const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

/** @type {(properties: Partial<HTMLButtonElement>, label: string, changed?: () => void) => HTMLButtonElement} */
export function toggle(properties, label, changed) {
  const button = element("button", { ariaPressed: "false", title: properties.ariaLabel ?? "", ...properties }, label);
  button.onclick = () => {
    press(button, !isPressed(button));
    changed?.();
  };
  return button;
}

/** Tell whether a key or a paste is meant for a field or a dialog. @param {Event} event */
export const isTyping = ({ target }) =>
  target instanceof Element && !!target.closest("textarea, select, dialog, input:not([type=range])");

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(gain: number) => number} */
export const decibels = (gain) => 20 * Math.log10(gain);

/** @type {(level: number) => string} */
export const shownLevel = (level) => (Number.isFinite(level) ? level.toFixed(1) : "-∞").replace("-", "−");

/** Show a peak on a meter that spans 60 dB, and falls slowly. @type {(meter: HTMLMeterElement, peak: number) => void} */
export function showPeak(meter, peak) {
  const value = Math.max(1 + decibels(peak) / 60, meter.value - 0.02, 0);
  if (value !== meter.value) meter.value = value;
}

/** Return a canvas's context, cleared and measured in CSS pixels. @param {HTMLCanvasElement} canvas */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `10px ${style.fontFamily}`;
  return { context, width, height, colour: (/** @type {string} */ name) => style.getPropertyValue(`--${name}`) };
}

/** @type {(name: string, content: BlobPart) => void} */
export function offerFile(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
