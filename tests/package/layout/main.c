#include <stdio.h>

#include "one.h"
#include "three.h"

accy_status library_one_open(accy_bundle** out);
accy_status library_three_open(accy_bundle** out);

static size_t entries(accy_status (*open)(accy_bundle**)) {
  accy_bundle* bundle = NULL;
  const size_t count = open(&bundle) == ACCY_OK ? accy_bundle_entry_count(bundle) : 0;
  accy_bundle_close(bundle);
  return count;
}

int main(void) {
  printf("%zu %zu %zu %zu\n", entries(one_open_embedded), entries(three_open_embedded), entries(library_one_open),
         entries(library_three_open));
  return 0;
}
