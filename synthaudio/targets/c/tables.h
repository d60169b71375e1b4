/* These are the shapes of the tables that bindings.py writes for one preset. */

#include <math.h>
#include <stddef.h>

/* `more` is a param's first value, the control of a sound's own param, or a scene's checksum. */
struct name { const char *text; double number, more, level, low, high; };
struct names { int count; const struct name *rows; };
struct own { struct names params, scenes, layers; };

typedef void (*function)(void);
struct image {
    int rate;
    size_t word_count, table_bytes, room;
    const unsigned char *words, *bases, *data;
    const function *functions[3]; /* for each CPU that cpu.h tells apart */
};

#if defined(__APPLE__)
#define READ_ONLY(name) ".const\n.private_extern _" name "\n.balign 64\n_" name ":\n"
#elif defined(_WIN32)
#define READ_ONLY(name) ".section .rdata,\"dr\"\n.balign 64\n" name ":\n"
#else
#define READ_ONLY(name) ".section .rodata\n.hidden " name "\n.balign 64\n" name ":\n"
#endif
#define EMBED(name) \
    __asm__(READ_ONLY(#name) ".incbin \"" #name "\"\n.byte 0\n.text"); \
    extern const unsigned char name[];
