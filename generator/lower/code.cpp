#include "lower/code.hpp"

#include <bit>
#include <type_traits>
#include <utility>

namespace accy::generator::lower {
namespace {

using namespace emulator;

template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename Meaning, typename Result, typename... Operands>
constexpr OperationInfo describe(const char* name, Result (*)(Operands...)) {
  constexpr bool kIsFloat = std::is_floating_point_v<Result>;
  return {name, sizeof(Result) == 8 ? (kIsFloat ? Type::F64 : Type::U64) : (kIsFloat ? Type::F32 : Type::U32),
          Meaning::kRunsOnVectors, [](const u64* operands) -> u64 {
            return [&]<size_t... Index>(std::index_sequence<Index...>) {
              return std::bit_cast<Bits<Result>>(
                  Result(Meaning::apply(std::bit_cast<Operands>(static_cast<Bits<Operands>>(operands[Index]))...)));
            }
            (std::index_sequence_for<Operands...>());
          }};
}

#define ACCY_DESCRIBE(name, ...) describe<operation::name>(#name, operation::name::Signature{}),
constexpr OperationInfo kOperations[] = {ACCY_OPERATIONS(ACCY_DESCRIBE)};

#define ACCY_NAME(name, ...) #name,
constexpr const char* kUpdates[] = {ACCY_UPDATES(ACCY_NAME)};

}  // namespace

const OperationInfo& info(Operation operation) { return kOperations[static_cast<size_t>(operation)]; }
const char* name_of(Update update) { return kUpdates[static_cast<size_t>(update)]; }

}  // namespace accy::generator::lower
