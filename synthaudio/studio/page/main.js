// The page starts here. It sets each panel up on one session, and follows the folder.
import { setUpComparing } from "./comparing.js";
import { byId } from "./dom.js";
import { setUpEditor } from "./editor.js";
import { setUpGraph } from "./graph.js";
import { setUpHeader } from "./header.js";
import { setUpHistory } from "./history.js";
import { setUpKeys } from "./keys.js";
import { setUpKnobs } from "./knobs.js";
import { Library } from "./library.js";
import { setUpMixer } from "./mixer.js";
import { setUpPad } from "./pad.js";
import { Queue } from "./queue.js";
import { setUpRoll } from "./roll.js";
import { setUpSaving } from "./saving.js";
import { setUpScope } from "./scope.js";
import { ask } from "./server.js";
import { Session } from "./session.js";
import { setUpShortcuts } from "./shortcuts.js";
import { Unsaved } from "./unsaved.js";

const FRAME = 30; // milliseconds between redrawings of what moves
const { root, first, presets } = await ask("list");
const session = new Session(new Unsaved(root));
const library = new Library(session);
const moving = [setUpHeader, setUpScope, setUpRoll, setUpMixer].map((setUp) => setUp(session));
for (const setUp of [setUpEditor, setUpKnobs, setUpGraph, setUpHistory, setUpKeys, setUpPad, setUpSaving]) setUp(session);
setUpShortcuts(setUpComparing(session));
library.show(presets);
setInterval(() => moving.forEach((update) => update()), FRAME);

const known = [...presets.map((/** @type {any} */ { id }) => id), ...session.unsaved.ids()];
const reloaded = known.find((id) => location.hash === `#${encodeURIComponent(id)}`);
const usual = known[0].startsWith("folder/") ? known[0] : "library/laser";
await session.open(reloaded ?? first ?? usual, false).catch(session.fail);

const [changes, following] = [new EventSource("changes"), new Queue(session.fail)];
changes.onerror = () => (byId("lost").hidden = false);
changes.onmessage = () => {
  byId("lost").hidden = true;
  following.run(async () => {
    await Promise.all([session.refresh(), ask("list").then((listing) => library.show(listing.presets))]);
  });
};
