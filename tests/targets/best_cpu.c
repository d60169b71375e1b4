/* This prints which kernels an export would choose here. */
#include <stdio.h>
#include "cpu.h"

int main(void) { return printf("%d\n", best_cpu()) < 0; }
