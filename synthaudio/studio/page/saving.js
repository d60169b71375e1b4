// These controls save a preset, download its sound, and bring one in from jsfxr or ZzFX.
/** @import { Session } from "./session.js" */
import { byId, isTyping, offerFile } from "./dom.js";
import { ask } from "./server.js";

/** Show a dialog. It stays open, and says why, if the action fails. @type {(id: string, action: (form: FormData) => Promise<unknown>) => void} */
function offer(id, action) {
  /** @type {HTMLDialogElement} */
  const dialog = byId(id);
  const [form, cause] = [dialog.getElementsByTagName("form")[0], dialog.getElementsByClassName("cause")[0]];
  cause.textContent = "";
  /** @type {HTMLElement} */ (form.querySelector(".cancel")).onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    action(new FormData(form)).then(() => dialog.close(), (error) => (cause.textContent = error.message));
  };
  dialog.showModal();
}

/** @param {Session} session */
export function setUpSaving(session) {
  /** Save over the file, if it still has this stamp. @type {(stamp: string | null) => Promise<void>} */
  const write = async (stamp) => {
    const { id, version, request } = session;
    const stored = await ask("save", { ...request, stamp });
    if (id !== session.id) return;
    if (stored.isConflict) {
      if (byId("conflict").open) throw new Error("The file has changed again. Cancel, and save once more.");
      return offer("conflict", () => write(stored.stamp));
    }
    session.saved(id, version, stored);
    session.say(`Saved ${session.name}.toml.`);
  };
  const saveAs = () => {
    const hasFile = session.disk.stamp !== null;
    byId("new-name").value = hasFile ? `${session.name}_2` : session.name;
    byId("extending").disabled = !hasFile;
    byId(hasFile ? "extending" : "copying").checked = true;
    offer("save-as-dialog", async (form) => {
      const { id, version, request } = session;
      const stored = await ask("save-as", { ...request, name: form.get("name"), extends: form.get("how") === "extend" });
      if (id !== session.id) return;
      session.saved(stored.id, version, stored);
      session.say(`Saved ${session.name}.toml.`);
    });
    byId("new-name").select();
  };
  /** @param {string} source */
  const importText = async (source) => {
    const { text } = await ask("import", { source });
    const taken = session.unsaved.ids();
    let number = 1;
    while (taken.includes(`new/imported_${number}`)) number++;
    session.unsaved.set(`new/imported_${number}`, { text, params: {}, seed: null }, null);
    await session.open(`new/imported_${number}`, true);
  };

  byId("save").onclick = () => (session.id.startsWith("folder/") ? write(session.stamp).catch(session.fail) : saveAs());
  byId("save-as").onclick = saveAs;
  byId("revert").onclick = () => session.revert();
  byId("load-from-disk").onclick = () => session.loadFromDisk();
  byId("rescue").onclick = () => offerFile(`${session.name}.toml`, session.version.text);
  byId("download").onclick = () =>
    offer("download-dialog", async (form) => {
      const count = Number(form.get("variations"));
      const asked = { ...session.request, format: form.get("format"), variations: count > 1 ? count : null };
      session.queues.download.run(async (signal) => {
        const { name, content, warnings } = await ask("download", asked, signal);
        offerFile(name, content);
        session.say([`Made ${name}.`, ...warnings.map((/** @type {any} */ { text }) => text)].join(" "));
      });
    });
  byId("import").onclick = () => offer("import-dialog", (form) => importText(`${form.get("source")}`));
  addEventListener("paste", (event) => {
    const source = event.clipboardData?.getData("text");
    if (source && !isTyping(event)) importText(source).catch(session.fail);
  });
  session.on(["disk"], () => {
    byId("changed").hidden = session.disk.stamp === session.stamp;
    byId("load-from-disk").hidden = session.disk.stamp === null;
  });
}
