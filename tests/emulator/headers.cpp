// The headers that only translated code includes, for the compiler's warnings and for clang-tidy.
#include <accy/emulator/translated.hpp>
