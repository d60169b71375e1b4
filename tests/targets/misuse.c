/* Wrong arguments, threads and several engines. It prints each line whose check fails. */
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game.h"

#define CHECK(condition) if (!(condition)) printf("line %d: %s\n", __LINE__, #condition)

/* The library's calls to the allocator arrive here. */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), __libc_free(void *);
static _Thread_local int allocations;
void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void free(void *block) { allocations++, __libc_free(block); }

static game_engine *engine;
static atomic_int senders = 2;
static float out[2 * 256], other[2 * 256];

static void wrong_arguments(void) {
    const char *times[] = {"", "soon", "0:1", "1:0", "1:", ":", "-1", "1.5:1", "0 bars", "1e99", "1:1x", "9999999:1", "."};
    const double numbers[] = {NAN, INFINITY, -INFINITY, -1e300, 1e300};
    game_play_options options = game_play_defaults();
    game_voice voice = game_play(engine, "blip", &options);
    CHECK(!game_open(44100) && !game_open(0) && !game_open(-1));
    CHECK(!game_open_with(48000, &(game_open_options){.scene = "tame"}));
    CHECK(!game_open_with(48000, &(game_open_options){.param_count = 1}));
    CHECK(!game_open_with(48000, &(game_open_options){.params = &(game_param){"pitch", NAN}, .param_count = 1}));
    game_close(NULL);
    CHECK(game_render(NULL, out, 1) == GAME_INVALID && game_render(engine, NULL, 1) == GAME_INVALID);
    CHECK(game_render(engine, out, -1) == GAME_INVALID && game_render(engine, NULL, 0) == GAME_OK);
    CHECK(game_play(NULL, "blip", NULL) == GAME_INVALID && game_play(engine, NULL, NULL) == GAME_INVALID);
    CHECK(game_play(engine, "blop", &options) == GAME_UNKNOWN_NAME);
    CHECK(game_play(engine, "drip", NULL) == GAME_NOT_LOADED);
    CHECK(game_play(engine, "blip", &(game_play_options){0}) == GAME_INVALID);
    CHECK(game_scene(engine, "low", NULL) == GAME_UNKNOWN_NAME && game_load(engine, "low") == GAME_UNKNOWN_NAME);
    CHECK(game_mark(engine, NULL, NULL) == GAME_INVALID && game_seek(engine, NULL, NULL) == GAME_INVALID);
    CHECK(game_next_event(engine, NULL) == GAME_INVALID && game_clock(engine, NULL) == GAME_INVALID);
    CHECK(game_voice_move(engine, voice, NULL, NULL) == GAME_INVALID);
    CHECK(game_voice_set(engine, voice, "size", 1, NULL) == GAME_UNKNOWN_NAME);
    CHECK(game_voice_release(engine, 0, NULL) < 0 && game_voice_release(engine, GAME_UNKNOWN_NAME, NULL) < 0);
    CHECK(game_voice_release(engine, INT64_MAX, NULL) < 0);
    CHECK(game_fader(engine, "low", 1, &(game_timing){.fade = 1, .fade_bars = 1}) == GAME_INVALID);
    for (size_t n = 0; n < sizeof times / sizeof *times; n++)
        CHECK(game_scene(engine, "wild", &(game_timing){.at = times[n]}) == GAME_INVALID);
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++) {
        CHECK(game_set(engine, "pitch", numbers[n], NULL) == GAME_INVALID);
        CHECK(game_tempo(engine, numbers[n], NULL) == GAME_INVALID);
        CHECK(game_fader(engine, "low", numbers[n], NULL) == GAME_INVALID);
        CHECK(game_fader(engine, "low", 1, &(game_timing){.fade = numbers[n]}) == GAME_INVALID);
        CHECK(game_voice_move(engine, voice, (double[]){0, numbers[n], 0}, NULL) == GAME_INVALID);
    }
    CHECK(!strcmp(game_error_text(-99), game_error_text(1)));
}

static void damaged_states(void) {
    int size = game_state(engine, NULL, 0);
    unsigned char *state = malloc(size);
    CHECK((size = game_state(engine, state, size)) > 0 && game_restore(engine, state, size) == GAME_OK);
    for (int n = 0; n < size; n++) {
        state[n] ^= 4;
        CHECK(game_restore(engine, state, size) == GAME_BAD_STATE);
        state[n] ^= 4;
        CHECK(game_restore(engine, state, n) == GAME_BAD_STATE);
    }
    CHECK(game_restore(engine, state, -8) == GAME_BAD_STATE && game_restore(engine, NULL, size) == GAME_INVALID);
    free(state);
}

static void *send_commands(void *unused) {
    game_event event;
    char state[1 << 16];
    for (int n = 0; n < 20000; n++) {
        game_voice voice = game_play(engine, "blip", NULL);
        CHECK(voice > 0 || voice == GAME_FULL);
        if (voice > 0) game_voice_release(engine, voice, NULL);
        game_scene(engine, n % 2 ? "calm" : "wild", NULL);
        game_mark(engine, "here", NULL);
        while (game_next_event(engine, &event) > 0) CHECK(event.kind && event.name);
        if (n % 100 == 0) CHECK(game_state(engine, state, sizeof state) > 0);
    }
    senders--;
    return unused;
}

static void threads(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, send_commands, NULL);
    pthread_create(&second, NULL, send_commands, NULL);
    allocations = 0;
    while (senders) CHECK(game_render(engine, out, 256) == GAME_OK && isfinite(out[511]));
    CHECK(allocations == 0);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void several_engines(void) {
    allocations = 0;
    game_engine *one = game_open(48000), *two = game_open(48000);
    CHECK(allocations > 0);
    for (int block = 0; block < 200; block++) {
        game_render(one, out, 256);
        game_set(engine, "pitch", 100 + block, NULL);
        game_render(engine, other, 256);
        game_render(two, other, 256);
        CHECK(!memcmp(out, other, sizeof out) && (!block || out[100] != 0));
    }
    game_close(one);
    game_close(two);
}

int main(void) {
    engine = game_open(48000);
    wrong_arguments();
    damaged_states();
    threads();
    several_engines();
    game_close(engine);
    return puts("done") < 0;
}
