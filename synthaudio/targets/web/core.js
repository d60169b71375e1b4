// A core is one engine in a WebAssembly memory of its own. It calls `runtime/port/port.py`.
// Here and in `player.js`, an export leaves out each line whose comment says that it is for the studio.
const [PAGE, LINE, STACK, LONGEST] = [2 ** 16, 64, 2 ** 21, 4096];
const ROW_ROOM = 2 ** 17;
const MOST_LAYERS = 4096; // for the studio
const CUSTOM = 0; // the kind of a section
const FUNCTION = 4; // a `Base` of `packing.py`

/**
 * Split a file of `wasm.py` into its modules, the runtime first, and its other custom sections.
 * A browser compiles the same bytes only once, so files that have the same runtime share its code.
 * @param {BufferSource} file
 */
function partsOf(file) {
  const bytes = ArrayBuffer.isView(file) ? new Uint8Array(file.buffer, file.byteOffset, file.byteLength) : new Uint8Array(file);
  /** @type {Record<string, Uint8Array<ArrayBuffer>>} */
  const sections = {};
  const modules = [bytes];
  for (let at = 8; at < bytes.length; ) {
    const start = at++;
    let size = 0;
    for (let scale = 1; scale === 1 || bytes[at - 1] > 127; scale *= 128) size += (bytes[at++] & 127) * scale;
    const body = bytes.subarray(at, (at += size));
    if (bytes[start] !== CUSTOM) continue;
    // A worklet has no TextDecoder.
    const [name, content] = [String.fromCharCode(...body.subarray(1, 1 + body[0])), body.subarray(1 + body[0])];
    modules[0] = modules[0].subarray(0, start);
    if (name === "kernel") modules.push(content);
    else sections[name] = content;
  }
  if (!sections.sizes) throw new Error("this is not the WebAssembly of a synthaudio export");
  return { modules, sections };
}

/**
 * Lay out an engine's memory, and return what its modules import and where each part begins.
 * @param {ReturnType<typeof partsOf>["sections"]} sections
 */
function memoryFor({ sizes, words, data }) {
  const [tables, room] = new Float64Array(sizes.slice().buffer);
  const places = [STACK];
  for (const size of [words.length, data.length, tables, LINE, 8 * ROW_ROOM, 8 * LONGEST, 2 * room]) {
    places.push(places[places.length - 1] + Math.ceil(size / 128) * 128);
  }
  /** @type {any} */
  const env = {
    __linear_memory: new WebAssembly.Memory({ initial: Math.ceil(places[7] / PAGE) }),
    __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, STACK),
    __indirect_function_table: new WebAssembly.Table({ initial: 4096, element: "anyfunc" }),
  };
  return { env, places };
}

/**
 * Return an export's file as it was before `compression/` packed it. It may not have been packed.
 * @param {BufferSource} file
 */
export async function unpacked(file) {
  const { rest } = partsOf(file).sections;
  if (!rest) return file;
  const core = await Core.open(file);
  while (!core.call("unpack", core.numbers, ROW_ROOM));
  const length = Number(core.words[0]);
  const whole = new Uint8Array(length + rest.length);
  whole.set(core.numbers.subarray(0, length));
  whole.set(rest, length);
  return whole;
}

export class Core {
  /** @type {(file: BufferSource, opening?: number[]) => Promise<Core>} */
  static async open(file, opening) {
    const { modules, sections } = partsOf(file);
    const memory = memoryFor(sections);
    const made = await Promise.all(modules.map((bytes) => WebAssembly.instantiate(bytes, { env: memory.env })));
    return new Core(made.map(({ instance }) => instance), sections, memory, opening);
  }

  /** Open one without waiting, as a worklet must. @type {(file: BufferSource, opening: number[]) => Core} */
  static openAtOnce(file, opening) {
    const { modules, sections } = partsOf(file);
    const memory = memoryFor(sections);
    const instances = modules.map((bytes) => new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: memory.env }));
    return new Core(instances, sections, memory, opening);
  }

  /**
   * @param {WebAssembly.Instance[]} instances of the runtime, and then of each kernel
   * @param {ReturnType<typeof partsOf>["sections"]} sections
   * @param {ReturnType<typeof memoryFor>} memory
   * @param {number[]} [opening] of a port. An unpacker has none
   */
  constructor([instance, ...kernels], sections, { env, places }, opening) {
    const { buffer } = env.__linear_memory;
    const [image, data, tables, call, numbers, samples, pool, end] = places;
    const words = new BigInt64Array(buffer);
    const functions = new Int32Array(sections.places.slice().buffer);
    kernels.flatMap(({ exports }) => Object.values(exports)).forEach((run, n) => env.__indirect_function_table.set(n + 1, run));
    /** @type {any} */
    this.exports = instance.exports;
    /** @type {BigInt64Array} */
    this.words = words.subarray(call / 8);
    this.numbers = new Float64Array(buffer, numbers, ROW_ROOM);
    this.samples = new Float32Array(buffer, samples, 2 * LONGEST);
    this.region = BigInt(pool + 1024);
    this.port = BigInt(image);
    new Uint8Array(buffer).set(sections.words, image);
    new Uint8Array(buffer).set(sections.data, data);
    sections.bases.forEach((base, n) => {
      const at = image / 8 + n;
      words[at] = base === FUNCTION ? BigInt(functions[Number(words[at])]) : words[at] + BigInt([0, image, data, tables][base]);
    });
    // This is the header that `compiler/subset/image.py` gives a pool.
    words.set([pool + 1024 + LINE, end, (end - pool) / 2].map(BigInt), pool / 8);
    words[pool / 8 + 128] = BigInt(pool);
    // The peaks that the meters find lie at the far end of the numbers.
    this.peaks = this.numbers.subarray(-MOST_LAYERS); // for the studio
    if (!opening) return;
    this.numbers.set(opening);
    this.call("__init__", this.numbers, opening.length);
    this.port = this.words[0];
    this.call("Meters___init__", this.numbers, 0); // for the studio
    this.meters = this.words[0]; // for the studio
  }

  /**
   * Call a method of the port with an array, and return its flag, if it gives one.
   * @param {string} method
   * @param {Float32Array | Float64Array} array
   * @param {number} length
   * @param {bigint} owner
   */
  call(method, array, length, owner = this.port) {
    const { words } = this;
    words[0] = owner;
    words[1] = BigInt(array.byteOffset);
    words[2] = BigInt(length);
    words[3] = 0n;
    this.exports[method](this.region, BigInt(words.byteOffset));
    return words[0] !== 0n;
  }

  /** @param {number[]} row */
  send(row) {
    this.numbers.set(row);
    if (this.call("send", this.numbers, row.length)) return;
    this.render(0);
    this.call("send", this.numbers, row.length);
  }

  /**
   * Return a view of the next frames, of which there may be at most 4,096.
   * @param {number} frames
   */
  render(frames) {
    this.call("render", this.samples, 2 * frames);
    this.call("Meters_measure", this.peaks, MOST_LAYERS, this.meters); // for the studio
    return this.samples;
  }

  /** @param {"next_event" | "clock" | "take_peak" | "state"} method */
  read(method) {
    const isRead = this.call(method, this.numbers, ROW_ROOM) || method !== "next_event";
    return isRead ? [...this.numbers.subarray(0, method === "state" ? this.numbers[0] : 6)] : [];
  }

  events() {
    const rows = [];
    for (let row; (row = this.read("next_event")).length; ) rows.push(row);
    return rows;
  }
}
