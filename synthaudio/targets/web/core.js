// A core is one engine in a WebAssembly memory of its own. It calls `runtime/port/port.py`.
const [PAGE, LINE, STACK, LONGEST] = [2 ** 16, 64, 2 ** 21, 4096];
const [ROW_ROOM, MOST_LAYERS] = [2 ** 17, 4096];

/** @type {(pages: number) => any} */
const environment = (pages) => ({
  __linear_memory: new WebAssembly.Memory({ initial: pages }),
  __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, STACK),
  __indirect_function_table: new WebAssembly.Table({ initial: 4096, element: "anyfunc" }),
});

export class Core {
  /**
   * @param {WebAssembly.Instance[]} instances of the module, and then of each of its kernels
   * @param {ReturnType<typeof Core.plan>} plan
   * @param {number[]} opening
   */
  constructor([instance, ...kernels], { env, sections, places }, opening) {
    const { buffer } = env.__linear_memory;
    const [image, data, tables, call, numbers, samples, pool, end] = places;
    const words = new BigInt64Array(buffer);
    const functions = new Int32Array(sections.functions);
    kernels.flatMap(({ exports }) => Object.values(exports)).forEach((run, n) => env.__indirect_function_table.set(n + 1, run));
    /** @type {any} */
    this.exports = instance.exports;
    /** @type {BigInt64Array} */
    this.words = words.subarray(call / 8);
    this.numbers = new Float64Array(buffer, numbers, ROW_ROOM);
    this.samples = new Float32Array(buffer, samples, 2 * LONGEST);
    this.region = BigInt(pool + 1024);
    this.port = BigInt(image);
    new Uint8Array(buffer).set(new Uint8Array(sections.words), image);
    new Uint8Array(buffer).set(new Uint8Array(sections.data), data);
    new Uint8Array(sections.bases).forEach((base, n) => {
      const at = image / 8 + n;
      words[at] = base === 4 ? BigInt(functions[Number(words[at])]) : words[at] + BigInt([0, image, data, tables][base]);
    });
    // This is the header that `compiler/subset/image.py` gives a pool.
    words.set([pool + 1024 + LINE, end, (end - pool) / 2].map(BigInt), pool / 8);
    words[pool / 8 + 128] = BigInt(pool);
    this.numbers.set(opening);
    this.call("__init__", this.numbers, opening.length);
    this.port = this.words[0];
    // Only the studio's runtime has meters. Their peaks lie at the far end of the numbers.
    this.meters = this.exports.Meters_measure && this.call("Meters___init__", this.numbers, 0) && this.words[0];
    this.peaks = this.numbers.subarray(-MOST_LAYERS);
  }

  /**
   * Lay out the memory of an instance of this module.
   * @param {WebAssembly.Module} module
   */
  static plan(module) {
    const [[sizes], [words], [bases], [data], [functions], kernels] = ["sizes", "words", "bases", "data", "places", "kernel"].map(
      (name) => WebAssembly.Module.customSections(module, name),
    );
    const [tables, room] = new Float64Array(sizes);
    const places = [STACK];
    for (const size of [words.byteLength, data.byteLength, tables, LINE, 8 * ROW_ROOM, 8 * LONGEST, 2 * room]) {
      places.push(places[places.length - 1] + Math.ceil(size / 128) * 128);
    }
    return { env: environment(Math.ceil(places[7] / PAGE)), sections: { words, bases, data, functions }, kernels, places };
  }

  /**
   * Every method of a port takes an array, and may take a lag and say whether it succeeded.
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
   * Return a view of the next frames, of which there may be 4,096.
   * @param {number} frames
   */
  render(frames) {
    this.call("render", this.samples, 2 * frames);
    if (this.meters) this.call("Meters_measure", this.peaks, MOST_LAYERS, this.meters);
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
