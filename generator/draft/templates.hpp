// What the text alone tells of a kernel that is a template, which no compiler describes until it is instantiated.
#pragma once

#include "cpp/declarations.hpp"
#include "draft/kernel.hpp"

namespace accy::generator {

bool depends_on_template(cpp::Tokens parameter, const cpp::Declaration& kernel);
DraftParameter dependent_parameter(cpp::Tokens parameter, const cpp::Declaration& kernel);

// Without its name, its qualifiers and what makes it a pointer.
std::string plain_type_of(cpp::Tokens parameter, std::string_view name);

// Sets the step's name and the template's parameters, once the kernel has its own. Their defaults are those of its
// first use in `text`, or else the template's.
void name_template(const cpp::Declaration& declaration, cpp::Tokens text, DraftKernel& kernel);

}  // namespace accy::generator
