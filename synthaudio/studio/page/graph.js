// An instrument's nodes are drawn as they flow, from left to right. Each is a button that isolates it.
/** @import { GraphNode } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, clamp, element, press } from "./dom.js";

const [TALLEST_ROW, SHORTEST_ROW, GAP, MARGIN] = [42, 21, 16, 10]; // pixels

/** Return the columns, with each node as late as it can be. A feedback loop is cut where it closes. @param {GraphNode[]} nodes */
function columnsOf(nodes) {
  const named = new Map(nodes.map((node) => [node.name, node]));
  /** @type {GraphNode[]} */
  const order = [];
  const seen = new Set();
  const visit = (/** @type {string} */ name) => {
    const node = named.get(name);
    if (!node || seen.has(name)) return;
    seen.add(name);
    node.inputs.forEach(visit);
    order.push(node);
  };
  ["out", ...named.keys()].forEach(visit);
  /** @type {Map<string, number>} */
  const depths = new Map();
  /** @type {GraphNode[][]} */
  const columns = [];
  for (const node of order.toReversed()) {
    const depth = depths.get(node.name) ?? 0;
    (columns[depth] ??= []).unshift(node);
    for (const input of node.inputs) depths.set(input, Math.max(depths.get(input) ?? 0, depth + 1));
  }
  return columns.toReversed();
}

/** @type {(tag: string, attributes: Record<string, string | number>) => SVGElement} */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  return made;
}

/** Place each node near those that it feeds, and out of the way of wires that pass its column. @param {GraphNode[][]} columns */
function rowsOf(columns) {
  /** @type {Map<string, { column: number, row: number }>} */
  const places = new Map();
  /** The row along which each wire runs, by its source. @type {Map<string, number>} */
  const wires = new Map();
  for (let column = columns.length - 1; column >= 0; column--) {
    const taken = () => new Set([...wires.values(), ...columns[column].map(({ name }) => places.get(name)?.row)]);
    const freeNear = (/** @type {number} */ wanted, rows = taken()) => {
      for (let step = 0; ; step = step > 0 ? -step : 1 - step) if (!rows.has(wanted + step)) return wanted + step;
    };
    for (const { name } of columns[column]) places.set(name, { column, row: wires.get(name) ?? freeNear(0) });
    for (const { name } of columns[column]) wires.delete(name);
    for (const { name, inputs } of columns[column]) {
      for (const input of inputs.filter((each) => !places.has(each) && !wires.has(each))) {
        wires.set(input, freeNear(places.get(name)?.row ?? 0, new Set(wires.values())));
      }
    }
  }
  return places;
}

/** @param {Session} session */
export function setUpGraph(session) {
  /** @type {HTMLSelectElement} */
  const choice = byId("instrument");
  /** @type {HTMLElement} */
  const view = byId("graph");
  let drawn = "";

  const mark = () => {
    const { probe } = session;
    for (const button of view.querySelectorAll("button")) press(button, probe?.instrument === choice.value && probe.node === button.value);
  };
  const draw = () => {
    const nodes = session.build?.graphs.find(({ instrument }) => instrument === choice.value)?.nodes ?? [];
    if (drawn === (drawn = JSON.stringify([nodes, choice.value, view.offsetWidth, view.offsetHeight]))) return;
    if (!nodes.length) return view.replaceChildren();
    const columns = columnsOf(nodes);
    const places = rowsOf(columns);
    const rows = [...places.values()].map(({ row }) => row);
    const [top, bottom] = [Math.min(0, ...rows), Math.max(0, ...rows)];
    const stride = clamp((view.offsetWidth - 2 * MARGIN + GAP) / columns.length, 72, 128);
    const width = stride - Math.max(GAP, stride - 96);
    const pitch = clamp(Math.floor((view.offsetHeight - 2 * MARGIN) / (bottom - top + 1)), SHORTEST_ROW, TALLEST_ROW);
    const isTight = pitch < 36; // there is no room for the nodes' types
    const height = isTight ? Math.min(pitch - 4, 22) : pitch - 8;
    view.classList.toggle("tight", isTight);
    /** @param {string} name */
    const corner = (name) => {
      const { column, row } = places.get(name) ?? { column: 0, row: 0 };
      return [MARGIN + column * stride, MARGIN + (row - top) * pitch];
    };
    const wires = shape("svg", { width: 2 * MARGIN + (columns.length - 1) * stride + width - 1, height: 2 * MARGIN + (bottom - top) * pitch + height, "aria-hidden": "true" });
    const buttons = columns.flat().map(({ name, type, inputs }) => {
      const [x, y] = corner(name);
      for (const [fromX, fromY] of inputs.map((input) => corner(input))) {
        const [start, bend, middle] = [fromX + width, x - (stride - width) / 2, height / 2];
        const forward = `M${start} ${fromY + middle}H${x - stride + width}C${bend} ${fromY + middle} ${bend} ${y + middle} ${x} ${y + middle}`;
        const gutter = y > fromY ? y - (pitch - height) / 2 : y + (pitch + height) / 2;
        const back = `M${fromX + 10} ${fromY + middle}V${gutter}H${x + width / 2}V${y + middle}`;
        wires.append(shape("path", fromX < x ? { d: forward } : { d: back, class: "feedback" }));
      }
      const title = `Hear ${name} alone: ${type || "a formula"}${inputs.length ? `; it reads ${inputs.join(", ")}` : ""}`;
      const button = element("button", { value: name, title, className: type && "typed" }, element("b", {}, name), element("small", {}, type || "formula"));
      button.ariaLabel = `Node ${name}`;
      Object.assign(button.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
      button.onclick = () => {
        const isAlone = name !== "out" && button.ariaPressed !== "true";
        session.isolate(isAlone ? { instrument: choice.value, node: name } : null);
        if (name === "out") session.play();
      };
      return button;
    });
    view.replaceChildren(element("div", {}, wires, ...buttons));
    mark();
  };

  choice.onchange = draw;
  session.on(["build"], () => {
    const names = session.build?.graphs.map(({ instrument }) => instrument) ?? [];
    const chosen = choice.value;
    choice.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    choice.hidden = names.length < 2;
    draw();
  });
  session.on(["probe"], mark);
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(view);
}
