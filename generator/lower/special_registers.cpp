// %tid.x and the other registers that say where a thread is.
#include "lower/statement.hpp"

namespace accy::generator::lower {
namespace {

Value component(Scope& scope, Special x, int axis) { return scope.special(Special(static_cast<int>(x) + axis)); }

std::optional<Value> vector_register(Scope& scope, std::string_view name, int axis) {
  const auto of = [&](Special x) { return component(scope, x, axis); };
  if (name == "%tid") return of(Special::ThreadX);
  if (name == "%ntid") return of(Special::BlockSizeX);
  if (name == "%ctaid") return of(Special::BlockX);
  if (name == "%nctaid") return of(Special::GridSizeX);
  if (name == "%cluster_nctaid") return of(Special::ClusterSizeX);
  if (name == "%cluster_ctaid") return remainder(of(Special::BlockX), of(Special::ClusterSizeX));
  if (name == "%clusterid") return divide(of(Special::BlockX), of(Special::ClusterSizeX));
  if (name == "%nclusterid") return divide(of(Special::GridSizeX), of(Special::ClusterSizeX));
  return std::nullopt;
}

std::optional<Value> lane_mask(Scope& scope, std::string_view relation) {
  const Value own = 1 << lane_of(scope), below = own - 1;
  if (relation == "eq") return own;
  if (relation == "lt") return below;
  if (relation == "ge") return ~below;
  if (relation == "le") return own | below;
  if (relation == "gt") return ~(own | below);
  return std::nullopt;
}

Value cluster_blocks(Scope& scope) {
  return scope.special(Special::ClusterSizeX) * scope.special(Special::ClusterSizeY) *
         scope.special(Special::ClusterSizeZ);
}

}  // namespace

Value lane_of(Scope& scope) { return scope.special(Special::Thread) & (emulator::kWarpSize - 1); }

std::optional<Value> special_register(Scope& scope, std::string_view name) {
  Builder& builder = scope.builder();
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z"))
    return vector_register(scope, name.substr(0, name.size() - 2), name.back() - 'x');
  if (name.starts_with("%lanemask_")) return lane_mask(scope, name.substr(name.size() - 2));
  if (name == "%laneid") return lane_of(scope);
  if (name == "%warpid") return divide(scope.special(Special::Thread), builder.word(emulator::kWarpSize));
  if (name == "%nwarpid") return builder.word(64);
  if (name == "%cluster_ctarank") return divide(scope.special(Special::Window), builder.word(emulator::kSharedWindow));
  if (name == "%cluster_nctarank") return cluster_blocks(scope);
  if (name == "%is_explicit_cluster") return ~equal(cluster_blocks(scope), 1);
  if (name == "%dynamic_smem_size") return scope.special(Special::DynamicSharedBytes);
  if (name == "%total_smem_size")
    return scope.special(Special::DynamicSharedBytes) + scope.state().kernel.shared_arrays.back().offset;
  // Cooperative groups find their barrier here.
  if (name == "%envreg1") return narrow(scope.special(Special::GridBarrier) >> 32);
  if (name == "%envreg2") return narrow(scope.special(Special::GridBarrier));
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer" || name == "%globaltimer_lo")
    return builder.special(Special::Clock);
  if (name == "%clock_hi" || name == "%globaltimer_hi") return builder.special(Special::Clock) >> 32;
  // A GPU may also run every block on its first multiprocessor.
  if (name == "%smid" || name == "%gridid") return builder.word(0);
  if (name == "%nsmid") return builder.word(1);
  return std::nullopt;
}

}  // namespace accy::generator::lower
