#include "report/json.hpp"

#include <accy/format/opcodes.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "document/fields.hpp"
#include "model/family.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using Json = nlohmann::ordered_json;
using schema::Access;
using schema::StepKind;

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json quantity_json(const Quantity& quantity) {
  return std::visit([](const auto& value) { return Json(value); }, quantity);
}

Json parameter_json(const std::string& value) {
  if (const auto integer = parse_integer(value)) return *integer;
  return value == "true" || value == "false" ? Json(value == "true") : Json(value);
}

Json scalar_json(accy_type type, int64_t bits) {
  return is_float(type) ? Json(program::as_float(bits)) : type == ACCY_BOOL ? Json(bits != 0) : Json(bits);
}

Json argument_json(const schema::ArgumentT& argument, const PartialProgram& slots) {
  Json json;
  json["name"] = argument.name;
  json["access"] = access_name(argument.access);
  json["type"] = type_name(argument.type);
  if (argument.access != Access::Scalar) {
    Json& shape = json["shape"] = Json::array();
    for (const uint16_t slot : argument.shape) {
      const std::optional<int64_t> value = slots.value(slot);
      shape.push_back(value ? Json(*value) : Json(slots.text(slot)));
    }
    json["alignment"] = argument.alignment;
    json["optional"] = argument.optional;
  } else if (argument.bounded) {
    json["min"] = scalar_json(argument.type, argument.min);
    json["max"] = scalar_json(argument.type, argument.max);
  }
  if (argument.has_default) json["default"] = scalar_json(argument.type, argument.default_value);
  return json;
}

Json step_json(const Contents& contents, const Entry& entry, const StepPreview& preview) {
  const schema::StepT& step = *preview.step;
  Json json;
  json["kind"] = kind_name(step.kind);
  if (!preview.when.empty()) json["when"] = preview.when;
  if (step.kind != StepKind::Fill) {
    json["name"] = step.name;
    json["symbol"] = step.symbol.empty() ? step.host_symbol : step.symbol;
  }
  if (step.kind == StepKind::Fill || step.kind == StepKind::Copy) {
    json["buffer"] = preview.buffer;
    json[step.kind == StepKind::Fill ? "count" : "bytes"] = quantity_json(preview.count);
  }
  if (!preview.arguments.empty()) json["args"] = preview.arguments;
  if (step.kind != StepKind::Kernel) return json;
  json["grid"] = mapped(preview.grid, quantity_json);
  json["block"] = mapped(preview.block, quantity_json);
  if (!preview.cluster.empty()) json["cluster"] = mapped(preview.cluster, quantity_json);
  json["shared_bytes"] = quantity_json(preview.shared_bytes);
  json["cooperative"] = step.cooperative;
  Json& usages = json["usage"] = Json::object();
  for (const auto& [architecture, usage] : usage_of(contents, entry, step)) {
    Json& used = usages[architecture];
    used["registers"] = usage.registers();
    used["shared_bytes"] = usage.shared_bytes();
    used["stack_bytes"] = usage.stack_bytes();
    used["spill_bytes"] = usage.spill_bytes();
  }
  return json;
}

void add_call(const schema::EntryT& entry, Json& json) {
  const PartialProgram slots(entry, always_known(entry), nullptr);
  Json arguments = Json::array(), dimensions = Json::array(), statics = Json::object();
  std::set<std::string> dtypes;
  size_t scalar_count = 0;
  for (const auto& argument : entry.arguments) {
    if (argument->is_static) {
      statics[argument->name] = scalar_json(argument->type, argument->min);
      continue;
    }
    arguments.push_back(argument_json(*argument, slots));
    if (argument->access != Access::Scalar) {
      if (!is_struct(argument->type)) dtypes.insert(type_name(element_of(argument->type)));
      continue;
    }
    if (!argument->axis.empty()) {
      Json& dimension = dimensions.emplace_back();
      dimension["name"] = argument->axis;
      dimension["runtime_scalar_argument_index"] = scalar_count;
      dimension["min"] = argument->min;
      dimension["max"] = argument->max;
    }
    ++scalar_count;
  }
  json["argument_count"] = arguments.size();
  json["runtime_scalar_argument_count"] = scalar_count;
  json["required_dtypes"] = dtypes;
  json["shape_family_fingerprint"] = hex(entry.shape_fingerprint);
  json["shape_profile"]["name"] = entry.profile_name;
  json["shape_profile"]["dimensions"] = std::move(dimensions);
  json["interface_hash"] = hex(entry.interface_hash);
  json["arguments"] = std::move(arguments);
  json["static"] = std::move(statics);
}

Json entry_json(const Contents& contents, const LaunchPreview& preview) {
  const schema::EntryT& entry = preview.entry->metadata;
  Json json;
  json["target"] = entry.target;
  json["entry_name"] = entry.entry_name;
  json["family"] = entry.family;
  json["version"] = entry.version;
  Json& parameters = json["parameters"] = Json::object();
  for (const auto& parameter : entry.parameters) parameters[parameter->name] = parameter_json(parameter->value);
  if (!entry.architectures.empty()) json["architectures"] = entry.architectures;
  add_call(entry, json);
  json["requirements"] = mapped(entry.requirements, &schema::RequirementT::text);
  Json& scratch = json["scratch_bytes"] = Json::object();
  for (const auto& [name, bytes] : preview.scratch) scratch[name] = quantity_json(bytes);
  json["steps"] = mapped(preview.steps, [&](const auto& step) { return step_json(contents, *preview.entry, step); });
  for (const auto& [name, expression] : preview.terms) json["terms"][name] = expression;
  json["images"] = preview.entry->image_names();
  return json;
}

Json image_json(const schema::ImageT& image) {
  Json json;
  json["name"] = image.name;
  json["size"] = image.size;
  if (image.kind == schema::ImageKind::Fatbin) {
    json["kind"] = "fatbin";
    json["architectures"] = image.architectures;
  } else {
    json["kind"] = "shared_object";
    json["machine"] = image.machine;
    json["level"] = level_name(image.level);
  }
  return json;
}

}  // namespace

std::string bundle_json(const Contents& contents, const std::vector<LaunchPreview>& entries) {
  Json json;
  json["name"] = contents.name;
  json["architectures"] = contents.architectures;
  const Needs needs = needs_of(contents);
  json["min_cuda_driver"] = text_or_null(needs.cuda_driver);
  json["min_glibc"] = text_or_null(needs.glibc);
  Json& tools = json["tools"] = Json::object();
  for (const auto& [name, tool] : contents.tools) {
    tools[name]["version"] = tool.version;
    tools[name]["options"] = tool.options;
  }
  if (contents.shard) json["shard"] = {{"number", contents.shard->number()}, {"count", contents.shard->count()}};
  json["tuning_record_count"] = contents.tuning.size();
  json["images"] = mapped(contents.images, [](const auto& image) { return image_json(image.second.metadata); });
  json["entries"] = mapped(entries, [&](const LaunchPreview& preview) { return entry_json(contents, preview); });
  return dump(json);
}

std::string timing_json(const std::string& target, const accy_device_info& device, const Timing& timing) {
  Json json;
  json["target"] = target;
  json["device"] = device.name;
  json["device_fingerprint"] = device.fingerprint;
  json["median_ns"] = timing.median();
  json["min_ns"] = timing.samples.front();
  json["max_ns"] = timing.samples.back();
  json["sample_count"] = timing.samples.size();
  return dump(json);
}

}  // namespace accy::generator
