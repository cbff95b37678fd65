#include "compile/compiled_module.hpp"

#include "support/hash.hpp"
#include "support/text.hpp"

namespace accy::generator {

Image named_image(const std::string& stem, Image image) {
  image.metadata.name = stem + '-' + hex(Hash().add(image.bytes).value());
  return image;
}

schema::ToolT tool_record(const std::string& name, const std::string& version,
                          const std::vector<std::string>& options) {
  schema::ToolT tool;
  tool.name = name;
  tool.version = version;
  tool.options = join(options, " ");
  return tool;
}

}  // namespace accy::generator
