/* story OUT.raw: the calls of `story` in test_languages.py. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "game.h"

static game_engine *engine;
static FILE *file;

static void must(long long result) {
    if (result < 0) exit(printf("%s\n", game_error_text((int)result)));
}

static void run(int blocks) {
    float out[2 * 500];
    game_event event;
    while (blocks--) {
        must(game_render(engine, out, 500));
        fwrite(out, sizeof out, 1, file);
    }
    while (game_next_event(engine, &event) > 0) printf("%s|%s|%.6f\n", event.kind, event.name, event.seconds);
}

int main(int argc, char **argv) {
    game_param pitch = {"pitch", 330};
    game_open_options opening = {.seed = 7, .has_seed = 1, .params = &pitch, .param_count = 1};
    if (argc != 2 || !(file = fopen(argv[1], "wb")) || !(engine = game_open_with(48000, &opening))) return 1;
    run(20);

    game_play_options options = game_play_defaults();
    options.note = 3;
    options.gate = INFINITY;
    options.position[0] = -4, options.position[1] = 0, options.position[2] = -1;
    game_voice voice = game_play(engine, "blip", &options);
    must(voice);
    must(game_voice_move(engine, voice, (double[]){4, 0, -1}, &(game_timing){.fade = 0.5}));
    must(game_scene(engine, "wild", &(game_timing){.at = "bar", .fade_beats = 1}));
    must(game_mark(engine, "d\303\266r", &(game_timing){.at = "1:3"}));
    run(120);

    must(game_render(engine, NULL, 0));
    int size = game_state(engine, NULL, 0);
    void *saved = malloc(size);
    must(size = game_state(engine, saved, size));
    must(game_voice_release(engine, voice, NULL));
    must(game_load(engine, "cave"));
    must(game_play(engine, "drip", NULL));
    must(game_set(engine, "pitch", 500, &(game_timing){.fade = 0.1}));
    run(30);
    must(game_restore(engine, saved, size));
    run(30);

    game_position position;
    must(game_clock(engine, &position));
    printf("%s|%d|%d\n", position.scene, position.bar, position.beat);
    game_close(engine);
    return fclose(file);
}
