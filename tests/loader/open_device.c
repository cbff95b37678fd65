/* A C program on the static loader. Asks for a GPU, then for any device, and prints what it gets. */
#include <accy/accy.h>
#include <stdio.h>

int main(void) {
  accy_device* device = NULL;
  const accy_status status = accy_device_open("cuda", NULL, NULL, &device);
  printf("status %d: %s\n", status, accy_last_error());
  accy_device_close(device);
  if (accy_device_open("auto", NULL, NULL, &device) != ACCY_OK) return 1;
  printf("auto chose %s\n", accy_device_describe(device)->name);
  accy_device_close(device);
  return 0;
}
