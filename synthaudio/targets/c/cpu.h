/* This finds the quickest kernels that the machine can run, as a place in the list of CPUs
 * that platforms.py gives. */

#if defined(__x86_64__)
#include <cpuid.h>

static int has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

static int best_cpu(void) {
    enum { PLAIN, AVX2, AVX512 };
    /* A register is of use only if the system saves it when it changes threads. */
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE0 };
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !has_all(c, bit_LZCNT)) return PLAIN;
    __get_cpuid(1, &a, &b, &c, &d);
    if (!has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_POPCNT)) return PLAIN;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return PLAIN;
    if (!has_all(saved, SAVES_YMM) || !has_all(b, bit_AVX2 | bit_BMI | bit_BMI2)) return PLAIN;
    const unsigned avx512 = bit_AVX512F | bit_AVX512CD | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    return has_all(saved, SAVES_ZMM) && has_all(b, avx512) ? AVX512 : AVX2;
}
#else
static int best_cpu(void) { return 0; }
#endif
