#include <stdio.h>

#include "gpu.h"

#ifdef PREBUILT
#define OPEN(bundle) accy_bundle_open(PREBUILT, bundle)
#else
#define OPEN(bundle) app_kernels_open_embedded(bundle)
#endif

int main(void) {
  accy_bundle* bundle = NULL;
  accy_device* device = NULL;
  app_kernels_demo_saxpy_kernel saxpy;
  float y[2] = {1, 2};
  const float x[2] = {10, 20};
  if (OPEN(&bundle) || accy_device_open("emulator", bundle, NULL, &device) ||
      app_kernels_demo_saxpy_load(bundle, device, &saxpy) ||
      app_kernels_demo_saxpy(saxpy, y, 2, x, 2, 2, 3.0f, NULL, 0, NULL)) {
    fprintf(stderr, "%s\n", accy_last_error());
    return 1;
  }
  printf("%g %g\n", y[0], y[1]);
  return 0;
}
