// What the parts of deriving an entry share.
#pragma once

#include "derive/derive.hpp"

namespace accy::generator {

// A condition that the instance can never meet. derive() reports it at the manifest's value that it reads.
struct UnmetRequirement {
  std::string message;
  std::set<std::string> names;
};

using NamedValues = std::vector<std::pair<std::string, Value>>;

// A family with its names defined: the entry's own, or one that it inlines.
struct FamilyScope {
  const Family* family;
  Scope scope;
  NamedValues arguments;  // those that the instance has, in order
  std::vector<ConstantValue> constants;
};

// With only its parameters defined.
FamilyScope open_family(const Family& family, const std::vector<Setting>& settings, Graph& graph,
                        const DeriveContext& context);

Type struct_type(const std::string& name, const std::string& cpp_name, const Layout& layout);

// It comes after the arguments, so that a header cannot change the contract of a call.
void define_constants(FamilyScope& current, const DeriveContext& context);

// A pattern with its types spelled as C++. The half types have other names in native code.
std::string cpp_text(FamilyScope& current, const Pattern& pattern, bool is_native = false);

// The arguments whose `when` holds.
std::vector<const Argument*> present_arguments(FamilyScope& current);

Graph::Id element_count(Scope& scope, const std::vector<Expression>& shape);

// Adds the family's requirements to the entry, to hold whenever `when` does.
void add_requirements(FamilyScope& current, Graph::Id when, schema::EntryT& entry);
void add_requirement(Graph& graph, Graph::Id when, Graph::Id condition, UnmetRequirement unmet, schema::EntryT& entry);

}  // namespace accy::generator
