// Turns an instance into an entry: checks it against its family, and derives all that the bundle says of it.
#pragma once

#include "bundle/contents.hpp"
#include "derive/code.hpp"
#include "derive/instance.hpp"
#include "model/catalog.hpp"

namespace accy::generator {

struct DeriveContext {
  Catalog& catalog;
  // These ask a compiler.
  std::function<Layout(const Family&, const StructType&)> layout_of;
  std::function<std::vector<int64_t>(const Family&, const std::vector<ConstantValue>&)> values_of;
  // Of a struct that the recipe's source defines, where the function of a step sees it.
  std::function<Layout(const Recipe&, const Use&, const StructType&)> layout_in_source;
};

struct DerivedEntry {
  Entry entry;
  EntryCode code;
};

// Gives nothing for a candidate of `tune` that the family does not allow.
std::optional<DerivedEntry> derive(const Instance& instance, const DeriveContext& context);

}  // namespace accy::generator
