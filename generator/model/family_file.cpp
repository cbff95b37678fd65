#include "model/family_file.hpp"

#include "document/limits.hpp"
#include "model/expressions.hpp"
#include "model/parameters.hpp"
#include "model/schemas.hpp"
#include "model/sources.hpp"
#include "model/steps.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

void find_unfinished(const Node& node, std::vector<SourceLocation>& places) {
  if (node.kind == Node::Kind::Scalar && node.text == kUnfinished) places.push_back(node.place);
  for (const NodePtr& item : node.items) find_unfinished(*item, places);
  for (const auto& [key, value] : node.members) {
    const bool is_prose = key->text == "summary" || key->text == "description" || key->text == "message";
    if (!is_prose && !key->text.starts_with("x-")) find_unfinished(*value, places);
  }
}

// The file as a whole has wider limits, since it may list many families.
void take_from_budget(const Node& node, const SourceLocation& family, limits::Size& left) {
  if (left.values-- == 0) fail_at(family, "the family passes the limit of ", limits::kFamily.values, " values");
  if (node.text.size() > left.bytes)
    fail_at(family, "the family passes the limit of ", limits::kFamily.bytes, " bytes");
  left.bytes -= node.text.size();
  for (const NodePtr& item : node.items) take_from_budget(*item, family, left);
  for (const auto& [key, value] : node.members) {
    take_from_budget(*key, family, left);
    take_from_budget(*value, family, left);
  }
}

class FamilyReader {
 public:
  FamilyReader(const NodePtr& document, const fs::path& file)
      : fields_(without_extensions(document), schemas::kFamily, problems_), family_{file, document->place} {
    find_unfinished(*document, family_.unfinished);
  }

  Family read() && {
    problems_.attempt([&] { read_identity(); });
    each_member("types", &FamilyReader::read_type);
    each_member("parameters", &FamilyReader::add_parameter);
    each_member("constants", &FamilyReader::read_constants);
    each_member("let", &FamilyReader::read_let);
    each_member("defines", &FamilyReader::read_define);
    each_item("arguments", &FamilyReader::read_argument);
    each_item("require", &FamilyReader::read_requirement);
    each_item("target", &FamilyReader::read_target);
    problems_.attempt([&] { read_selection(); });
    problems_.attempt([&] { read_source(); });
    problems_.attempt([&] { read_plan(); });
    problems_.attempt([&] { read_cpu(); });
    problems_.attempt([&] { check_arguments(); });
    problems_.fail_if_any();
    settle_tunables();
    if (family_.targets.empty()) family_.targets.push_back({{}, parse_pattern(family_.name, fields_.place())});
    return std::move(family_);
  }

 private:
  void each_member(std::string_view key, void (FamilyReader::*read_one)(const Node&, const NodePtr&)) {
    problems_.attempt([&] {
      for (const auto& member : members_of(fields_.find(key), key)) {
        problems_.attempt([&] { (this->*read_one)(*member.first, member.second); });
      }
    });
  }

  void each_item(std::string_view key, void (FamilyReader::*read_one)(const NodePtr&)) {
    for (const NodePtr& item : items_of(fields_.find(key))) problems_.attempt([&] { (this->*read_one)(item); });
  }

  // Parameters, arguments, types, constants, lets and scratch share one namespace.
  void check_unclaimed(const std::string& name, const SourceLocation& place) const {
    if (is_reserved_name(name)) fail_at(place, "the name '", name, "' is reserved");
    if (names_.contains(name)) fail_at(place, "the name '", name, "' is also used on line ", names_.at(name));
  }

  const std::string& claim(const Node& name) {
    check_unclaimed(identifier_of(name, "a name"), name.place);
    names_[name.text] = name.place.line;
    return name.text;
  }

  fs::path existing(const Node& node, fs::file_type type) const {
    return generator::existing(family_, text_of(node, type == fs::file_type::directory ? "folder" : "file"), type,
                               node.place);
  }

  void read_identity() {
    const NodePtr name = fields_.get("family");
    family_.name = text_of(*name, "family");
    if (!is_dotted_name(family_.name) || family_.name.size() > limits::kNameBytes) {
      fail_at(name->place, "the family's name must be up to ", limits::kNameBytes,
              " bytes of words joined by dots, such as demo.saxpy, not '", family_.name, "'");
    }
    if (const NodePtr node = fields_.find("version")) {
      const int64_t version = integer_of(*node, "version");
      if (version < 1 || version > INT32_MAX)
        fail_at(node->place, "version is ", version, " (allowed: 1 to ", INT32_MAX, ")");
      family_.version = version;
    }
    family_.summary = fields_.text("summary");
    family_.description = fields_.text("description");
  }

  void read_type(const Node& name, const NodePtr& node) {
    const Fields fields(node, schemas::kType, problems_);
    const std::string cpp_name = fields.text("cpp", name.text);
    if (!is_dotted_name(replace_all(cpp_name, "::", ".")) || cpp_name.find('.') != std::string::npos) {
      fail_at(node->place, "cpp must be a plain name such as sim::Params, not '", cpp_name, "'");
    }
    family_.types[claim(name)] = {cpp_name, existing(*fields.get("header"), fs::file_type::regular), node->place};
    family_.vocabulary.words.insert(name.text);
  }

  void add_parameter(const Node& name, const NodePtr& node) {
    if (std::ranges::count(schemas::kInstance.keys, name.text) != 0) {
      fail_at(name.place, "manifests use '", name.text, "', so it cannot name a parameter");
    }
    if (family_.parameters.size() == limits::kParameters) {
      fail_at(fields_.get("parameters")->place, "the parameters pass the limit of ", limits::kParameters);
    }
    family_.parameters.push_back(read_parameter(claim(name), node, family_.vocabulary, problems_));
  }

  void read_constants(const Node& header, const NodePtr& node) {
    const fs::path file = existing(header, fs::file_type::regular);
    for (const auto& [name, cpp] : members_of(node, "a header's constants"))
      family_.vocabulary.constants[claim(*name)] = {file, pattern_of(cpp)};
  }

  void read_let(const Node& name, const NodePtr& node) { family_.vocabulary.lets[claim(name)] = expression_of(node); }

  void read_define(const Node& name, const NodePtr& node) {
    family_.defines.emplace_back(identifier_of(name, "a macro's name"),
                                 node->kind == Node::Kind::Null ? parse_pattern("1", node->place) : pattern_of(node));
  }

  void read_argument(const NodePtr& node) {
    const Fields fields(node, find_member(*node, "scalar") ? schemas::kScalar : schemas::kBuffer, problems_);
    const NodePtr name = fields.get("name");
    const auto is_alternative = [&](const Argument& other) {
      return other.name == name->text && other.when && fields.find("when");
    };
    Argument argument{std::ranges::any_of(family_.arguments, is_alternative) ? name->text : claim(*name),
                      fields.text("summary"), node->place};
    const auto is_given = [&](const std::string& key) { return fields.find(key) != nullptr; };
    if (std::ranges::count_if(kAccessKeys, is_given) != 1) {
      fail_at(node->place, argument.name, " needs exactly one of the keys ", join(kAccessKeys, ", "));
    }
    const auto access = std::ranges::find_if(kAccessKeys, is_given);
    argument.access = static_cast<schema::Access>(access - kAccessKeys.begin());
    argument.type = expression_of(fields.get(*access));
    if (argument.access != schema::Access::Scalar) argument.shape = list_of(fields.get("shape"), expression_of);
    argument.min = optional_expression(fields.find("min"));
    argument.max = optional_expression(fields.find("max"));
    argument.default_value = optional_expression(fields.find("default"));
    argument.align = optional_expression(fields.find("align"));
    argument.when = optional_expression(fields.find("when"));
    if (const NodePtr axis = fields.find("axis")) argument.axis = identifier_of(*axis, "axis");
    argument.optional = fields.flag("optional");
    argument.opaque = fields.flag("opaque");
    argument.may_alias =
        list_of(fields.find("may_alias"), [](const NodePtr& other) { return text_of(*other, "may_alias"); });
    family_.arguments.push_back(std::move(argument));
  }

  void check_arguments() {
    const NodePtr list = fields_.get("arguments");
    if (family_.arguments.size() > program::kMaxArguments) {
      fail_at(list->place, family_.arguments.size(), " arguments pass the limit of ", program::kMaxArguments);
    }
    std::vector<std::string> buffers;
    for (const Argument& argument : family_.arguments) {
      if (argument.access != schema::Access::Scalar) buffers.push_back(argument.name);
    }
    for (const Argument& argument : family_.arguments) {
      for (const std::string& name : argument.may_alias) {
        if (std::ranges::find(buffers, name) == buffers.end())
          fail_at(argument.place, unknown("buffer", name, buffers));
      }
    }
  }

  void read_requirement(const NodePtr& node) {
    if (node->kind != Node::Kind::Map) {
      family_.requirements.push_back({expression_of(node)});
      return;
    }
    const Fields fields(node, schemas::kRequirement, problems_);
    family_.requirements.push_back({expression_of(fields.get("check")), fields.text("message")});
  }

  void read_target(const NodePtr& node) {
    if (node->kind != Node::Kind::Map) {
      family_.targets.push_back({{}, pattern_of(node)});
      return;
    }
    const Fields fields(node, schemas::kTarget, problems_);
    family_.targets.push_back({optional_expression(fields.find("when")), pattern_of(fields.get("pattern"))});
  }

  void read_selection() {
    family_.tune_requirements = list_of(fields_.find("tune_require"), expression_of);
    family_.only_on_request = optional_expression(fields_.find("only_on_request"));
  }

  void read_source() {
    family_.architectures = read_architectures(fields_.find("architectures"), problems_);
    read_sources(fields_.get("source"), family_);
    for (const char* key : {"compiler", "defines"}) {
      if (family_.is_ready_code && fields_.find(key))
        fail_at(fields_.get(key)->place, "PTX and cubins are compiled already, so `", key, "` does not apply");
    }
    family_.includes = list_of(fields_.find("includes"),
                               [&](const NodePtr& node) { return existing(*node, fs::file_type::directory); });
    family_.options = list_of(fields_.find("options"), pattern_of);
    const std::string compiler = fields_.text("compiler", "nvrtc");
    family_.needs_nvcc = compiler == "nvcc";
    if (!family_.needs_nvcc && compiler != "nvrtc")
      fail_at(fields_.get("compiler")->place, unknown("compiler", compiler, {"nvrtc", "nvcc"}));
  }

  // The two plans may name their scratch alike.
  std::vector<Scratch> read_own_scratch(const Fields& fields) {
    std::vector<Scratch> list = read_scratch(fields.find("scratch"), problems_);
    std::set<std::string> names;
    for (const Scratch& scratch : list) {
      check_unclaimed(scratch.name, scratch.type.place);
      if (!names.insert(scratch.name).second)
        fail_at(scratch.type.place, "a second scratch buffer named '", scratch.name, "'");
    }
    return list;
  }

  void read_plan() {
    const NodePtr steps = fields_.get("steps");
    if (items_of(steps).empty()) fail_at(steps->place, "a family needs at least one step");
    family_.steps = read_steps(steps, problems_);
    family_.scratch = read_own_scratch(fields_);
  }

  void read_cpu() {
    const NodePtr node = fields_.find("cpu");
    if (!node) return;
    if (node->kind == Node::Kind::Scalar) {
      if (node->text != "emulated")
        fail_at(node->place, unknown("cpu", node->text, {"emulated"}), schemas::kCpu.hint());
      family_.cpu_is_emulated = true;
      return;
    }
    const Fields fields(node, schemas::kCpu, problems_);
    family_.native = {existing(*fields.get("source"), fs::file_type::regular), pattern_of(fields.get("function")),
                      read_call_arguments(fields, problems_), read_own_scratch(fields),
                      list_of(fields.find("options"), pattern_of)};
    if (const NodePtr workspace = fields.find("workspace")) {
      if (!family_.native->scratch.empty()) fail_at(workspace->place, "give either `workspace` or `scratch`, not both");
      family_.native->workspace = list_of(workspace, expression_of);
    }
  }

  // The loader swaps entries that differ in tunable parameters, so none may shape the call.
  void settle_tunables() {
    std::set<std::string> shaping;
    for (const Argument& argument : family_.arguments) {
      shaping.merge(family_.vocabulary.names_in(argument.type));
      if (argument.default_value) shaping.merge(family_.vocabulary.names_in(*argument.default_value));
      if (argument.when) shaping.merge(family_.vocabulary.names_in(*argument.when));
      for (const Expression& dimension : argument.shape) shaping.merge(family_.vocabulary.names_in(dimension));
    }
    for (Parameter& parameter : family_.parameters) {
      parameter.tunable = !parameter.candidates.empty() && !shaping.contains(parameter.name);
    }
  }

  Problems problems_;
  Fields fields_;
  Family family_;
  std::map<std::string, int> names_;  // the line of each
};

}  // namespace

Family read_family(const NodePtr& document, const fs::path& file) {
  limits::Size budget = limits::kFamily;
  take_from_budget(*document, document->place, budget);
  return FamilyReader(document, file).read();
}

std::vector<Family> read_families(const NodePtr& document, const fs::path& file) {
  if (document->kind != Node::Kind::List) return {read_family(document, file)};
  if (document->items.empty()) fail_at(document->place, "the list of families is empty");
  std::vector<Family> families;
  Problems problems;
  for (const NodePtr& item : document->items) problems.attempt([&] { families.push_back(read_family(item, file)); });
  problems.fail_if_any();
  return families;
}

}  // namespace accy::generator
