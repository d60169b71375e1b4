// A number in the text is found here, and moved by steps that suit its size.

export const NUMBER = /(?<![\p{L}\d_.#♯♭])\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\p{L}\d_])/gu;

/** @typedef {{ start: number, end: number, written: string, isSigned: boolean }} Found */

/** Return the number that touches a place in the text. @type {(text: string, place: number) => Found | null} */
export function numberAt(text, place) {
  const from = text.lastIndexOf("\n", place - 1) + 1;
  for (const { index, 0: digits } of text.slice(from, place + 64).matchAll(NUMBER)) {
    const end = from + index + digits.length;
    if (end < place || from + index > place + 1) continue;
    // After an operator, a minus is that operator's, and the number stops at 0.
    const [, minus] = /(?:^|[=[(,"'])\s*(-?)$/.exec(text.slice(Math.max(from, from + index - 64), from + index)) ?? [];
    const start = from + index - (minus?.length ?? 0);
    if (start <= place) return { start, end, written: text.slice(start, end), isSigned: minus !== undefined };
  }
  return null;
}

/** Return a number moved by some steps. A step is one in its second digit, and a whole number stays whole unless it `isFine`. @type {(found: Found, steps: number, isFine: boolean) => string} */
export function moved({ written, isSigned }, steps, isFine) {
  const value = Number(written.replaceAll("_", ""));
  const isWhole = !/[.e]/i.test(written);
  const second = value ? Math.floor(Math.log10(Math.abs(value))) - 1 : -2;
  const power = (isWhole ? Math.max(second, 0) : second) - +isFine;
  const result = Math.max(value + steps * 10 ** power, isSigned ? -Infinity : 0);
  if (!steps || !Number.isFinite(result)) return written;
  const text = `${Number(result.toFixed(Math.min(Math.max(-power, 0) + 6, 100)))}`;
  return isWhole || /[.e]/.test(text) ? text : `${text}.0`;
}
