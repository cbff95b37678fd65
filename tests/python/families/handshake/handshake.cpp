#include <unistd.h>

#include <accy/cpu.hpp>

// Gives up after a minute, and then clears its own flag.
void handshake(const accy::cpu::Context& /*context*/, int* flags) {
  __atomic_store_n(&flags[0], 1, __ATOMIC_SEQ_CST);
  for (int waits = 0; waits < 60000; ++waits) {
    if (__atomic_load_n(&flags[1], __ATOMIC_SEQ_CST) != 0) return;
    usleep(1000);
  }
  flags[0] = 0;
}
