// A line of TOML becomes coloured spans here. Each number's span knows its column.
import { element } from "./dom.js";
import { NUMBER } from "./numbers.js";

const TOKEN =
  /(?<comment>#.*)|(?<heading>^\s*\[[^,=#]*\](?=\s*(?:#|$)))|(?<key>[\p{L}\d_.-]+(?=\s*=))|(?<string>""".*?(?:"""|$)|'''.*?(?:'''|$)|"(?:\\.|[^"\\])*"?|'[^']*'?)|(?<plain>[\p{L}\d_.+-]+)/gu;
const LONG_QUOTES = /"""|'''/g;
const LONGEST_LINE = 2000;

/** Return, for each line, whether it begins inside a string. @param {string[]} lines */
export function insideStrings(lines) {
  let isInside = false;
  return lines.map((line) => {
    const wasInside = isInside;
    if (line.match(LONG_QUOTES)?.length === 1 && (isInside || !line.trimStart().startsWith("#"))) isInside = !isInside;
    return wasInside;
  });
}

/** @type {(text: string, column: number) => (Node | string)[]} */
function withNumbers(text, column) {
  const parts = [];
  let done = 0;
  for (const { index, 0: digits } of text.matchAll(NUMBER)) {
    const span = element("span", { className: "number" }, digits);
    span.dataset.column = `${column + index}`;
    parts.push(text.slice(done, index), span);
    done = index + digits.length;
  }
  return [...parts, text.slice(done)];
}

/** @type {(line: string, isInString: boolean) => HTMLElement} */
export function highlighted(line, isInString) {
  if (line.length > LONGEST_LINE) return element("div", {}, line);
  if (isInString) return element("div", { className: "string" }, ...withNumbers(line, 0));
  const row = element("div");
  let done = 0;
  for (const { index, 0: text, groups = {} } of line.matchAll(TOKEN)) {
    const className = Object.keys(groups).find((name) => groups[name]);
    const parts = className === "string" || className === "plain" ? withNumbers(text, index) : [text];
    row.append(line.slice(done, index), element("span", { className }, ...parts));
    done = index + text.length;
  }
  row.append(line.slice(done));
  return row;
}
