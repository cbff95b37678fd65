#ifdef BY_LANGUAGE
#include <made.h>

__global__ void report(int* y) { *y = FACTOR + STANDARD; }
#endif
