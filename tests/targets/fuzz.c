/* Seeded random calls of every command, with likely and unlikely arguments, under a cap on memory
 * and time. The test writes calls.h from the declaration of the commands. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "game.h"

#define COUNT(list) (int)(sizeof list / sizeof *list)
#define ONE_OF(list) list[rand() % COUNT(list)]

static const double usual[] = {0, 0.01, 0.25, 0.5, 1, 1, 2, 120, 300};
static const double odd[] = {-1, -128, 1e-30, 1e-9, 16, 999, 1e6, 1e9, 1e30, -1e30, INFINITY, NAN};
static const char *names[] = {"blip", "hum", "pitch", "calm", "wild", "low", "high", "main", "cave",
                              "cave.drip", "drip", "", "\xff\xfe", "%s%n", NULL};
static const char *times[] = {"now", "beat", "bar", "4 bars", "0.01 beats", "2:1", "1:1", "40:2.5",
                              "0", "3.5", "1e3", "4096 bars", "1:999", "soon", "", NULL, NULL, NULL};
static game_voice voices[16];

static double number(void) { return rand() % 4 ? ONE_OF(usual) : ONE_OF(odd); }

static int call(game_engine *engine) {
    double point[3] = {number(), number(), number()};
    game_timing timing = {.at = ONE_OF(times)};
    double *fades[] = {&timing.fade, &timing.fade_beats, &timing.fade_bars};
    *ONE_OF(fades) = number();
    game_param param = {ONE_OF(names), number()};
    game_play_options options = game_play_defaults();
    double *numbers[] = {&options.note, &options.gate, &options.velocity, &options.pan,
                         &options.max_distance, &options.priority, &options.doppler};
    for (int n = rand() % 3; n > 0; n--) *ONE_OF(numbers) = number();
    for (int axis = rand() % 2 ? 0 : 3; axis < 3; axis++) options.position[axis] = point[axis];
    if (rand() % 4 == 0) options.params = &param, options.param_count = 1;
    if (rand() % 4 == 0) options.layer = ONE_OF(names), options.at = timing.at;
    switch (rand() % 32) {
#include "calls.h"
    case 30: return game_load(engine, ONE_OF(names));
    case 31: {
        static char state[1 << 16];
        static int size;
        if (rand() % 2) return size = game_state(engine, state, sizeof state);
        return game_restore(engine, state, size);
    }
    default: {
        game_voice voice = game_play(engine, names[rand() % 2 ? 0 : rand() % COUNT(names)], &options);
        if (voice > 0) ONE_OF(voices) = voice;
        return voice > 0 ? 0 : (int)voice;
    }
    }
}

int main(int count, char **arguments) {
    static float out[2 * 300];
    int accepted = 0, refused = 0;
    game_event event;
    setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)4 << 30, (rlim_t)4 << 30});
    setrlimit(RLIMIT_CPU, &(struct rlimit){60, 60});
    srand(count > 1 ? atoi(arguments[1]) : 0);
    game_engine *engine = game_open(48000);
    for (int turn = 0; turn < 6000; turn++) {
        int status = call(engine), frames = rand() % 300;
        if (status == GAME_FAILED || game_render(engine, out, frames) != GAME_OK)
            return printf("the engine stopped at turn %d\n", turn);
        status < 0 ? refused++ : accepted++;
        for (int n = 0; n < 2 * frames; n++)
            if (!isfinite(out[n])) return printf("not finite at turn %d\n", turn);
        while (game_next_event(engine, &event) > 0) {}
    }
    game_close(engine);
    return printf("%d %d\n", accepted, refused) < 0;
}
