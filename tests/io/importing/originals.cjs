// Draws seeded settings, and plays them with npm's jsfxr and zzfx.
// The request is JSON on stdin. The reply is a line of JSON, and then all the samples as float32.
const fs = require("node:fs");
const request = JSON.parse(fs.readFileSync(0, "utf8"));

let state;
function seed(...numbers) {
  state = numbers.reduce((hash, n) => Math.imul(hash ^ n, 0x01000193) + 1, 0x811c9dc5);
}
Math.random = () => {
  let x = (state = (state + 0x9e3779b9) | 0);
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return ((x ^ (x >>> 16)) >>> 0) / 2 ** 32;
};
const between = (low, high) => low + (high - low) * Math.random();
const often = () => Math.random() < 0.5;

function jsfxr() {
  const { sfxr, Params, SoundEffect, parameters } = require("jsfxr");
  const buttons = "pickupCoin laserShoot explosion powerUp hitHurt jump blipSelect synth click random";
  return {
    typical: (index) => sfxr.generate(buttons.split(" ")[index % 10]),
    anywhere(index) {
      const sound = sfxr.generate("tone");
      for (const key of parameters.order) {
        sound[key] = between(parameters.signed.includes(key) ? -1 : 0, 1);
      }
      sound.wave_type = index % 4;
      sound.p_freq_limit *= often() * sound.p_base_freq; // above the start, there is no sound
      return sound;
    },
    complete: (given) => new Params().fromJSON(given),
    texts: (sound) => [JSON.stringify(sound, null, 2), `https://sfxr.me/#${sfxr.b58encode(sound)}`],
    play: (sound) => new SoundEffect(sound).getRawBuffer().normalized,
  };
}

function zzfx() {
  const read = (name) => fs.readFileSync(require.resolve(`zzfx/${name}`), "utf8");
  const library = read("ZzFX.js").replaceAll(/^export /gm, "");
  const ZZFX = new Function("AudioContext", `${library}; return ZZFX`)(Object);
  // The buttons are functions of the designer's page, which we run without the page.
  const page = read("index.html");
  const cut = (name) => page.match(new RegExp(`^function ${name}\\b[^]*?^}`, "m"))[0];
  const press = new Function(
    "ZZFX",
    "button",
    `${["BuildSound", "BuildRandomSound", "AddPresetSound", "SoundToArray"].map(cut).join("\n")}
    let made, generatedSoundCount;
    const defaultSound = BuildSound(), waveShapeCount = 6, settings = [], nothing = () => {};
    const noteScale = Array.from({ length: 15 }, (_, i) => [65.4 * 2 ** (i / 7)]);
    const document = { getElementById: Object }, AddToList = (sound) => (made = sound);
    const [IsLocked, DrawSoundWave, LoadSelected, UpdateSettings, PlaySelected] = Array(5).fill(nothing);
    AddPresetSound(button);
    return SoundToArray(made).map(Number);`,
  );
  const buttons = "Pickup Powerup Jump Shoot Blip Hit Explosion Music Random Random";
  const maybe = (low, high) => often() * between(low, high);
  const sin = Math.sin;
  return {
    typical: (index) => press(ZZFX, buttons.split(" ")[index % 10]),
    anywhere: (index) =>
      [
        [between(0.1, 2), 0.05, 20 * 200 ** Math.random()],
        [maybe(0, 0.5), maybe(0, 0.5), between(0, 0.8), index % 6, between(0, index % 6 < 5 ? 4 : 2)],
        [maybe(-20, 20), maybe(-50, 50), maybe(-500, 500), between(0, 0.3), maybe(0.01, 0.3)],
        [maybe(0, 2), maybe(-200, 200), maybe(0, 1), maybe(0, 0.4)],
        [between(0.1, 1), maybe(0, 0.3), maybe(0, 1), maybe(-4000, 2000)],
      ]
        .flat()
        .map((number) => Number(number.toFixed(3))),
    complete: (given) => given,
    texts: (sound) => [`zzfx(...[${sound}]);`],
    play(sound, take) {
      // ZzFX's noise is the sine of huge numbers, the same in every play. Later takes redraw it.
      Math.sin = take ? (x) => sin(Math.abs(x) > 1e6 ? between(0, 2 * Math.PI) : x) : sin;
      return ZZFX.buildSamples(...sound);
    },
  };
}

const program = { jsfxr, zzfx }[request.format]();
const samples = [];
const reply = request.sounds.map((given, index) => {
  seed(request.seed, index);
  const sound = typeof given === "string" ? program[given](index) : program.complete(given);
  if (request.steady && request.format === "zzfx") sound[1] = 0;
  const takes = [];
  for (let take = 0; take < request.takes; take++) {
    takes.push(Buffer.from(Float32Array.from(program.play(sound, take)).buffer));
    if (take === 1 && takes[0].equals(takes[1])) break;
  }
  samples.push(...takes);
  return { texts: program.texts(sound), frames: takes.map((take) => take.length / 4) };
});
process.stdout.write(Buffer.concat([Buffer.from(`${JSON.stringify(reply)}\n`), ...samples]));
