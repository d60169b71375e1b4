// These are the keys that work anywhere on the page. `keys.js` has those that play notes.
import { byId, isTyping } from "./dom.js";

/** @param {() => void} swapSides */
export function setUpShortcuts(swapSides) {
  const click = (/** @type {string} */ id) => () => byId(id).click();
  /** @type {Record<string, () => void>} */
  const withControl = { s: click("save"), S: click("save-as"), z: click("back"), Z: click("forward"), y: click("forward"), Enter: click("play") };
  /** The letters go by their place, as the notes do. @type {Record<string, () => void>} */
  const alone = {
    Space: click("play"),
    KeyR: click("randomise"),
    KeyM: click("mutate"),
    KeyN: click("new-seed"),
    KeyB: swapSides,
    "/": () => byId("search").select() ?? byId("search").focus(),
  };

  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const key = event.key.length > 1 ? event.key : event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
    if (target.closest("dialog") || event.altKey) return;
    if (key === "Escape") return isTyping(event) ? target.blur() : byId("stop").click();
    // Space works a button that was reached by the keyboard.
    const isTaken = isTyping(event) || (key === " " && target.matches("button") && target !== clicked);
    const action = event.ctrlKey || event.metaKey ? withControl[key] : !isTaken && (alone[event.code] ?? alone[key]);
    if (!action) return;
    event.preventDefault();
    action();
  });
  /** @type {Element | null} */
  let clicked = null;
  addEventListener("pointerdown", ({ target }) => (clicked = /** @type {Element} */ (target).closest("button")));
  addEventListener("keyup", (event) => (event.key === " " && event.target === clicked ? event.preventDefault() : event.key === "Tab" && (clicked = null)));
}
