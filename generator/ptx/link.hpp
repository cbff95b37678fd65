// Joins the PTX of several sources into one program, and keeps only what its launches need. The result serves every
// device, and ptxas sees it whole.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace accy::generator::ptx {

struct Object {
  std::string name;  // for errors
  std::string text;
  std::map<std::string, std::string> symbols;  // that steps use, by any key
};

// A symbol that only its own source sees may get the suffix $N. One that nothing defines is left out of the text.
Object link(std::vector<Object> objects);

}  // namespace accy::generator::ptx
