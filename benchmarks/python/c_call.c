/* The call as a C program makes it, against which a Python call is measured. */
#include <accy/accy.h>

/* Takes turns with two lists of arguments. */
accy_status launch_repeatedly(const accy_kernel* kernel, const accy_arg* args, const accy_arg* other_args,
                              size_t arg_count, size_t repeats) {
  accy_status status = ACCY_OK;
  for (size_t i = 0; status == ACCY_OK && i < repeats; ++i)
    status = accy_launch_on(kernel, i % 2 == 0 ? args : other_args, arg_count, NULL);
  return status;
}
