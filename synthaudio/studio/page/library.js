// The library lists the folder's presets and the bundled ones, to search and to hear.
/** @import { Entry } from "./types.js" */
/** @import { Session } from "./session.js" */
import { byId, element } from "./dom.js";

/** @type {HTMLInputElement} */
const search = byId("search");
/** @type {HTMLElement} */
const list = byId("presets");

export class Library {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  /** This is the chosen preset's id. The session's own follows once the file has been read. */
  #chosen = "";
  #unsaved = "";
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    search.oninput = () => this.#draw();
    search.onkeydown = list.onkeydown = (event) => this.#steer(event);
    session.on(["disk"], () => this.#select(session.id));
    session.on(["version", "disk"], () => this.#unsaved === `${session.unsaved.ids()}` || this.#draw());
  }

  /** @param {Entry[]} entries */
  show(entries) {
    if (JSON.stringify(entries) === JSON.stringify(this.#entries)) return;
    this.#entries = entries;
    this.#draw();
  }

  #draw() {
    const unsaved = this.#session.unsaved.ids();
    const known = new Set(this.#entries.map(({ id }) => id));
    const strays = unsaved.filter((id) => !known.has(id)).map((id) => ({ id, name: id.replace(/.*\//, ""), group: "Unsaved" }));
    const words = search.value.toLowerCase().split(/\s+/);
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    this.#unsaved = `${unsaved}`;
    this.#rows.clear();
    for (const { id, name, group, description = "", category = "" } of /** @type {Entry[]} */ ([...strays, ...this.#entries])) {
      const text = `${name} ${group} ${category} ${description}`.toLowerCase();
      if (!words.every((word) => text.includes(word))) continue;
      const heading = id.startsWith("folder/") ? `${group}/` : group;
      const holder = groups.get(heading) ?? element("div", { role: "group", ariaLabel: heading }, element("h3", { ariaHidden: "true" }, heading));
      const row = element("div", { role: "option", id: `preset-${this.#rows.size}`, title: description, onclick: () => this.#hear(id) }, name);
      row.classList.toggle("unsaved", unsaved.includes(id));
      groups.set(heading, holder);
      this.#rows.set(id, holder.appendChild(row));
    }
    list.replaceChildren(...groups.values());
    this.#mark();
  }

  #mark() {
    const row = this.#rows.get(this.#chosen);
    list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    row?.setAttribute("aria-selected", "true");
    for (const owner of [list, search]) owner.setAttribute("aria-activedescendant", row?.id ?? "");
  }

  /** @param {string} id */
  #select(id) {
    if (id === this.#chosen) return;
    const isFirst = !this.#chosen;
    this.#chosen = id;
    this.#mark();
    this.#rows.get(id)?.scrollIntoView({ block: isFirst ? "center" : "nearest" });
  }

  /** @param {string} id */
  #hear(id) {
    const isOpen = id === this.#chosen && id === this.#session.id && this.#session.build;
    this.#select(id);
    if (isOpen) this.#session.play();
    else this.#session.open(id, true).catch(this.#session.fail);
  }

  /** @param {KeyboardEvent} event */
  #steer(event) {
    const ids = [...this.#rows.keys()];
    const at = ids.indexOf(this.#chosen);
    const id = ids[{ ArrowDown: at + 1, ArrowUp: at - 1, Enter: Math.max(at, 0) }[event.key] ?? -1];
    if (!id || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#hear(id);
  }
}
