/* The call as a C program makes it, against which a Python call is measured. */
#include <accy/accy.h>

accy_status launch_repeatedly(const accy_kernel* kernel, const accy_arg* args, size_t arg_count, size_t repeats) {
  accy_status status = ACCY_OK;
  while (status == ACCY_OK && repeats-- > 0) status = accy_launch_on(kernel, args, arg_count, NULL);
  return status;
}
