// node replay.mjs MODULE SCRIPT.json AUDIO.raw: makes a recorded list of calls on a web export's Engine.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [module, script, audio] = process.argv.slice(2);
const { Engine } = await import(pathToFileURL(module));
const revive = (_, value) => (value === "<inf>" ? Infinity : value);
const [options, ...calls] = JSON.parse(readFileSync(script, "utf8"), revive);
const objects = [await Engine.open(options)];
const blocks = [];
const results = calls.map(([owner, method, given]) => {
  try {
    const result = method === "clock" ? objects[0].clock : objects[owner][method](...given);
    if (method === "render") blocks.push(new Uint8Array(result.buffer));
    else if (method === "play" || method === "load") objects.push(result);
    else return result ?? null;
  } catch (error) {
    return { error: error.message };
  }
  return null;
});
writeFileSync(audio, Buffer.concat(blocks));
process.stdout.write(JSON.stringify(results));
