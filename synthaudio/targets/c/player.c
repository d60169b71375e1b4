/* This is the part of a C export that is the same for every preset. It checks each call, and passes
 * it to runtime/port/port.py as a row of runtime/port/wire.py. bindings.py writes what surrounds it. */

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cpu.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
enum { LINE = 64, POOL_HEADER = 1024, MOST_PARAMS = 256, MARKS = 4096, LONGEST_STATE = 1 << 19 };
enum { OPENING_HEAD = 4, STATE_VERSION = 1, SOUND_BITS = 20 };

typedef int64_t entry(int64_t region, int64_t *words);
entry Port___init__, Port_render, Port_send, Port_next_event, Port_clock, Port_take_peak, Port_state;

typedef struct API(engine) {
    int64_t region, port, last_voice, last_mark;
    int rate;
    atomic_int has_failed;
    atomic_flag is_busy; /* a lock for the threads that send; the one that renders never takes it */
    atomic_llong counts[3]; /* the sound card's blocks, its underruns, and the nanoseconds spent */
    void *memory;
    char *marks[MARKS], *mark_taken, fault[1024];
    char is_loaded[1025];
} engine_t;

/* Calling the runtime */

/* Call a method of the port with an array. Returns its flag, if it gives one, or an error. */
static int call_port(engine_t *engine, entry *method, const void *array, int64_t length, int lag) {
    int64_t words[] = {engine->port, (intptr_t)array, length, lag};
    if (engine->has_failed || method(engine->region, words)) {
        engine->has_failed = 1;
        return CONSTANT(FAILED);
    }
    return words[0] != 0;
}

static void lock(engine_t *engine) {
    while (atomic_flag_test_and_set(&engine->is_busy)) {}
}

static int64_t unlock(engine_t *engine, int64_t result) {
    atomic_flag_clear(&engine->is_busy);
    return result;
}

static int send_row(engine_t *engine, const double *row, int length) {
    int sent = call_port(engine, Port_send, row, length, 0);
    return sent < 0 ? sent : sent ? CONSTANT(OK) : CONSTANT(FULL);
}

/* Opening */

static size_t rounded(size_t size) { return (size + LINE - 1) / LINE * LINE; }

static engine_t *open_image(const struct image *image, const double *opening, int length) {
    size_t word_bytes = rounded(8 * image->word_count), room = rounded(image->room);
    engine_t *engine = calloc(1, sizeof *engine);
    if (!engine || !(engine->memory = calloc(1, LINE + word_bytes + image->table_bytes + 2 * room))) {
        free(engine);
        return NULL;
    }
    int64_t *words = (int64_t *)rounded((size_t)engine->memory);
    int64_t tables = (intptr_t)words + word_bytes, *pool = (int64_t *)(tables + image->table_bytes);
    const int64_t bases[] = {0, (intptr_t)words, (intptr_t)image->data, tables};
    const function *functions = image->functions[best_cpu()];
    memcpy(words, image->words, 8 * image->word_count);
    for (size_t n = 0; n < image->word_count; n++) {
        int base = image->bases[n];
        words[n] = base < 4 ? words[n] + bases[base] : (intptr_t)functions[words[n]];
    }
    /* This is the header that compiler/subset/image.py gives a pool. */
    engine->region = (intptr_t)pool + POOL_HEADER;
    pool[0] = engine->region + LINE;
    pool[1] = (intptr_t)pool + 2 * room;
    pool[2] = room;
    pool[POOL_HEADER / 8] = (intptr_t)pool;
    int64_t call[] = {(intptr_t)words, (intptr_t)opening, length};
    if (Port___init__(engine->region, call)) {
        API(close)(engine);
        return NULL;
    }
    engine->port = call[0];
    engine->rate = image->rate;
    engine->last_mark = marks.count;
    return engine;
}

static const struct name *find(const struct names *names, const char *text) {
    for (int n = 0; text && n < names->count; n++)
        if (!strcmp(names->rows[n].text, text)) return names->rows + n;
    return NULL;
}

static void put_seed(double *slots, int64_t seed) {
    slots[0] = (double)(seed >> 32);
    slots[1] = (double)(seed & 0xFFFFFFFF);
}

static int write_opening(double *opening, const API(open_options) *options) {
    const struct name *scene = find(&scenes, options->scene);
    opening[0] = WIRE_SEED_HIGH;
    opening[1] = WIRE_SEED_LOW;
    opening[2] = scene ? scene->number : -1;
    opening[3] = options->limit != 0;
    if (options->has_seed) put_seed(opening, options->seed);
    for (int n = 0; n < params.count; n++) opening[OPENING_HEAD + n] = params.rows[n].more;
    for (int n = 0; n < options->param_count; n++) {
        const struct name *param = options->params ? find(&params, options->params[n].name) : NULL;
        if (!param) return 0;
        double value = opening[OPENING_HEAD + (param - params.rows)] = options->params[n].value;
        if (!(value >= param->low && value <= param->high)) return 0;
    }
    return scene || !options->scene;
}

CONSTANT(API) engine_t *API(v1_open)(int rate, const double *opening, int length) {
    for (size_t n = 0; n < COUNT(images) && length == OPENING_HEAD + params.count; n++)
        if (images[n].rate == rate) return open_image(images + n, opening, length);
    return NULL;
}

engine_t *API(open_with)(int rate, const API(open_options) *options) {
    const API(open_options) usual = {0};
    double *opening = malloc((OPENING_HEAD + params.count) * sizeof *opening);
    int is_right = opening && write_opening(opening, options ? options : &usual);
    engine_t *engine = is_right ? API(v1_open)(rate, opening, OPENING_HEAD + params.count) : NULL;
    free(opening);
    return engine;
}

engine_t *API(open)(int rate) { return API(open_with)(rate, NULL); }

void API(close)(engine_t *engine) {
    if (!engine) return;
    for (int n = 0; n < MARKS; n++) free(engine->marks[n]);
    free(engine->mark_taken);
    free(engine->memory);
    free(engine);
}

int API(render)(engine_t *engine, float *out, int frames) {
    if (!engine || frames < 0 || (frames && !out)) return CONSTANT(INVALID);
    if (call_port(engine, Port_render, out, 2 * (int64_t)frames, 0) >= 0) return CONSTANT(OK);
    if (frames) memset(out, 0, 2 * sizeof *out * frames);
    return CONSTANT(FAILED);
}

/* Commands. Each `put` notes the first mistake in the call, which `finish` then returns. */

struct call {
    engine_t *engine;
    const struct own *own;
    const char *mark;
    int error, length, level;
    double row[WIRE_PARAMS + 2 * MOST_PARAMS];
};

static int begin(struct call *call, engine_t *engine, int verb) {
    call->engine = engine;
    call->own = owns + sounds.count;
    call->mark = NULL;
    call->error = engine ? CONSTANT(OK) : CONSTANT(INVALID);
    call->length = WIRE_PARAMS;
    call->level = -1;
    for (int n = 0; n < WIRE_PARAMS; n++) call->row[n] = NAN;
    call->row[WIRE_VERB] = verb;
    call->row[WIRE_VOICE] = 0;
    return !call->error;
}

static void require(struct call *call, int condition, int error) {
    if (!condition && !call->error) call->error = error;
}

static void put_number(struct call *call, int slot, double value, double low, double high, int is_required) {
    if (isnan(value) && !is_required) return;
    require(call, value >= low && value <= high, CONSTANT(INVALID));
    call->row[slot] = value;
}

static void put_point(struct call *call, int slot, const double *point, double low, double high, int is_required) {
    require(call, point || !is_required, CONSTANT(INVALID));
    if (!point || (!is_required && isnan(point[0]) && isnan(point[1]) && isnan(point[2]))) return;
    for (int n = 0; n < 3; n++) put_number(call, slot + n, point[n], low, high, 1);
}

static void put_name(struct call *call, int slot, const struct names *names, const char *text, int is_required) {
    const struct name *name = find(names, text);
    require(call, name || !(text || is_required), text ? CONSTANT(UNKNOWN_NAME) : CONSTANT(INVALID));
    if (!name) return;
    call->row[slot] = name->number;
    if (names == &sounds) call->own = owns + (name - sounds.rows);
    if (names == &sounds || names == &params) call->level = (int)name->level;
}

static void put_voice(struct call *call, API(voice) voice) {
    int64_t sound = voice & ((1 << SOUND_BITS) - 1);
    require(call, voice >> SOUND_BITS > 0 && sound < sounds.count, CONSTANT(INVALID));
    if (!call->error) call->own = owns + sound;
    call->row[WIRE_VOICE] = (double)(voice >> SOUND_BITS);
}

static void put_level(struct call *call, const char *text) {
    const struct name *level = find(&levels, text);
    put_name(call, WIRE_NAME, &levels, text, 1);
    if (level) call->level = (int)(level - levels.rows);
}

static void put_mark(struct call *call, const char *text) {
    require(call, text != NULL, CONSTANT(INVALID));
    call->mark = text;
}

static void put_params(struct call *call, const API(param) *given, int count) {
    require(call, count >= 0 && count <= MOST_PARAMS && (given || !count), CONSTANT(INVALID));
    for (int n = 0; n < count && !call->error; n++) {
        const struct name *param = find(&call->own->params, given[n].name);
        require(call, param != NULL, CONSTANT(UNKNOWN_NAME));
        call->row[call->length++] = param ? param->more : 0;
        put_number(call, call->length++, given[n].value, -1e30, 1e30, 1);
    }
}

/* Read digits with a decimal point, or give NAN. strtod would go by the locale. */
static double read_number(const char **text) {
    double digits = NAN, scale = 0;
    while (**text == ' ') ++*text;
    for (; (**text >= '0' && **text <= '9') || (**text == '.' && !scale); ++*text) {
        if (**text != '.') digits = (isnan(digits) ? 0 : 10 * digits) + (**text - '0');
        scale = **text == '.' ? 1 : 10 * scale;
    }
    while (**text == ' ') ++*text;
    return scale ? digits / scale : digits;
}

/* Read seconds or "bar:beat", and say whether the text was either. */
static int put_seconds_or_bar(struct call *call, int slot, const char *text, double bars, double seconds) {
    double first = read_number(&text);
    if (*text && *text != ':') return 0;
    call->row[slot] = *text ? WIRE_BAR_BEAT : WIRE_SECONDS;
    put_number(call, slot + 1, first, *text != 0, *text ? bars : seconds, 1);
    if (*text++) {
        put_number(call, slot + 2, read_number(&text), 1, 1000, 1);
        require(call, !*text && !call->error && first == (int)first, CONSTANT(INVALID));
    }
    return 1;
}

static void put_place(struct call *call, int slot, const char *text, double bars) {
    require(call, text && put_seconds_or_bar(call, slot, text, bars, 2 * bars), CONSTANT(INVALID));
}

static void put_time(struct call *call, const char *text) {
    if (!text) return;
    call->row[WIRE_AT] = WIRE_NOW;
    if (!strcmp(text, "now") || put_seconds_or_bar(call, WIRE_AT, text, 999999, 1e6)) return;
    double count = read_number(&text);
    int are_bars = !strcmp(text, "bar") || !strcmp(text, "bars");
    require(call, are_bars || !strcmp(text, "beat") || !strcmp(text, "beats"), CONSTANT(INVALID));
    call->row[WIRE_AT] = are_bars ? WIRE_BARS : WIRE_BEATS;
    put_number(call, WIRE_AT + 1, isnan(count) ? 1 : count, 1.0 / 64, 4096, 1);
}

static void put_timing(struct call *call, const API(timing) *timing, int fades) {
    if (!timing) return;
    put_time(call, timing->at);
    int given = (timing->fade != 0) + (timing->fade_beats != 0) + (timing->fade_bars != 0);
    require(call, given <= fades, CONSTANT(INVALID));
    call->row[WIRE_FADE] = timing->fade_bars ? WIRE_BARS : timing->fade_beats ? WIRE_BEATS : WIRE_SECONDS;
    double length = timing->fade + timing->fade_beats + timing->fade_bars;
    put_number(call, WIRE_FADE + 1, length, 0, timing->fade ? 1e6 : 4096, 1);
}

static int64_t send_call(struct call *call, engine_t *engine, int verb) {
    if (call->level >= 0 && !engine->is_loaded[call->level]) return CONSTANT(NOT_LOADED);
    if (verb == WIRE_PLAY) call->row[WIRE_VOICE] = (double)++engine->last_voice;
    if (verb == WIRE_MARK) {
        char **kept = engine->marks + ++engine->last_mark % MARKS;
        free(*kept);
        if ((*kept = malloc(strlen(call->mark) + 1))) strcpy(*kept, call->mark);
        call->row[WIRE_NAME] = (double)engine->last_mark;
    }
    int error = send_row(engine, call->row, call->length);
    if (!error && verb == WIRE_UNLOAD) engine->is_loaded[call->level] = 0;
    return error || verb != WIRE_PLAY ? error : engine->last_voice << SOUND_BITS | (call->own - owns);
}

static int64_t finish(struct call *call) {
    const double *row = call->row;
    int verb = (int)row[WIRE_VERB];
    int is_main = verb >= WIRE_VOLUME && verb <= WIRE_RESUME && !row[WIRE_VOICE] && isnan(row[WIRE_LAYER]);
    require(call, !is_main || (row[WIRE_AT] == WIRE_NOW && !(row[WIRE_FADE] > WIRE_SECONDS)), CONSTANT(INVALID));
    if (call->error) return call->error;
    lock(call->engine);
    return unlock(call->engine, send_call(call, call->engine, verb));
}

API(play_options) API(play_defaults)(void) {
    return (API(play_options)){.size = sizeof(API(play_options)), PLAY_DEFAULTS};
}

int API(load)(engine_t *engine, const char *name) {
    const struct name *level = find(&levels, name);
    if (!engine || !level) return engine && name ? CONSTANT(UNKNOWN_NAME) : CONSTANT(INVALID);
    lock(engine);
    int was_loaded = engine->is_loaded[level - levels.rows], error = CONSTANT(OK);
    engine->is_loaded[level - levels.rows] = 1;
    unlock(engine, 0);
    for (int n = 0; n < params.count && !was_loaded && !error; n++)
        if (params.rows[n].level == level - levels.rows)
            error = API(set)(engine, params.rows[n].text, params.rows[n].more, NULL);
    return error;
}

/* Reports */

static const char *event_name(engine_t *engine, int kind, int64_t number, double detail) {
    if (kind == 1 && number >= marks.count) {
        free(engine->mark_taken);
        engine->mark_taken = NULL;
        if (number > engine->last_mark - MARKS) {
            engine->mark_taken = engine->marks[number % MARKS];
            engine->marks[number % MARKS] = NULL;
        }
        return engine->mark_taken ? engine->mark_taken : "";
    }
    const struct names *const tables[] = {NULL, &marks, &scenes, &faults, &sounds, &sounds};
    const char *text = kind ? tables[kind]->rows[number].text : "", *gap = strstr(text, "{}");
    if (kind != 3 || !gap) return text;
    snprintf(engine->fault, sizeof engine->fault, "%.*s%d%s", (int)(gap - text), text, (int)detail, gap + 2);
    return engine->fault;
}

int API(next_event)(engine_t *engine, API(event) *event) {
    static const char *const kinds[] = {"beat", "mark", "scene", "fault", "dropped", "stolen"};
    double row[6];
    if (!engine || !event) return CONSTANT(INVALID);
    lock(engine);
    int found = call_port(engine, Port_next_event, row, 6, 0);
    if (found > 0) {
        const char *name = event_name(engine, (int)row[0], (int64_t)row[1], row[2]);
        *event = (API(event)){kinds[(int)row[0]], name, row[3] / engine->rate, row[5], (int)row[4]};
    }
    return (int)unlock(engine, found);
}

int API(clock)(engine_t *engine, API(position) *position) {
    double row[6];
    if (!engine || !position) return CONSTANT(INVALID);
    lock(engine);
    if (unlock(engine, call_port(engine, Port_clock, row, 6, 0)) < 0) return CONSTANT(FAILED);
    const char *scene = row[5] < 0 ? NULL : scenes.rows[(int)row[5]].text;
    *position = (API(position)){row[0] / engine->rate, row[3], row[4], (int)row[1], (int)row[2], scene};
    return CONSTANT(OK);
}

const char *API(error_text)(int error) {
    static const char *const texts[] = {
        "no error", "an argument is missing or out of range", "the preset has no such name",
        "that level is not loaded", "too many commands are waiting",
        "the state is damaged, or from another preset", "the engine has failed",
    };
    return error <= 0 && error > -(int)COUNT(texts) ? texts[-error] : "no such error";
}

/* A saved state is a checksum, a version and the preset's name, and then runtime/port/saving.py's
 * row without its length. */

static double checksum(const double *row, int length) {
    uint32_t crc = ~0u;
    for (size_t n = 0; n < length * sizeof *row; n++) {
        crc ^= ((const unsigned char *)row)[n];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320u;
    }
    return ~crc;
}

int API(state)(engine_t *engine, void *state, int size) {
    int bytes = (2 + WIRE_STATE_LENGTH) * (int)sizeof(double);
    if (!engine || (!state && size >= bytes)) return CONSTANT(INVALID);
    if (size < bytes) return bytes;
    double *row = malloc(bytes);
    int is_whole = row ? 0 : CONSTANT(FAILED);
    while (!is_whole) is_whole = call_port(engine, Port_state, row + 2, WIRE_STATE_LENGTH, 0);
    if (is_whole > 0) {
        int length = 2 + (int)row[2];
        row[1] = STATE_VERSION;
        row[2] = WIRE_PRESET_NAME;
        row[0] = checksum(row + 1, length - 1);
        memcpy(state, row, bytes = length * (int)sizeof(double));
    }
    free(row);
    return is_whole > 0 ? bytes : is_whole;
}

static int knows_scene(const double *slots) {
    for (int n = 0; n < scenes.count; n++)
        if (scenes.rows[n].more == slots[1]) return 1;
    return !slots[0];
}

int API(restore)(engine_t *engine, const void *state, int size) {
    const int length = size / (int)sizeof(double);
    if (!engine || !state) return CONSTANT(INVALID);
    if (size % sizeof(double) || length < 4 + WIRE_STATE_SCENE || size > LONGEST_STATE) return CONSTANT(BAD_STATE);
    double *row = malloc(size);
    if (!row) return CONSTANT(FAILED);
    memcpy(row, state, size);
    int error = CONSTANT(BAD_STATE);
    if (row[0] == checksum(row + 1, length - 1) && row[1] == STATE_VERSION && row[2] == WIRE_PRESET_NAME
        && knows_scene(row + 2 + WIRE_STATE_SCENE)) {
        row[1 + WIRE_VERB] = WIRE_RESTORE;
        lock(engine);
        error = (int)unlock(engine, send_row(engine, row + 1, length - 1));
    }
    free(row);
    return error;
}

/* Python checks its own calls, and uses version 1 of these, which every later release understands. */

CONSTANT(API) int API(v1_call)(engine_t *engine, int method, double *row, int length, int lag) {
    entry *const methods[] = {Port_send, Port_next_event, Port_clock, Port_take_peak, Port_state};
    return call_port(engine, methods[method], row, length, lag);
}

CONSTANT(API) int64_t API(v1_count)(engine_t *engine, int what) {
    return engine->has_failed ? CONSTANT(FAILED) : engine->counts[what];
}

/* PortAudio calls this. */
CONSTANT(API) int API(v1_callback)(const void *in, float *out, unsigned long frames, const void *times,
                                   unsigned long flags, engine_t *engine) {
    enum { UNDERFLOW_FLAG = 4, ABORT = 2 };
    struct timespec start, end;
    (void)in, (void)times;
    timespec_get(&start, TIME_UTC);
    int error = API(render)(engine, out, (int)frames);
    timespec_get(&end, TIME_UTC);
    int64_t spent = (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec;
    engine->counts[2] += spent > 0 ? spent : 0;
    engine->counts[1] += (flags & UNDERFLOW_FLAG) != 0;
    engine->counts[0]++;
    return error ? ABORT : 0;
}
