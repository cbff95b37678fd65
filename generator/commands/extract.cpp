#include <iostream>

#include "bundle/contents.hpp"
#include "commands/bundle_tools.hpp"
#include "support/error.hpp"
#include "support/outputs.hpp"

namespace accy::generator {
namespace {

// Verifying the bundle has refused any name with a slash.
std::string file_name_of(const schema::ImageT& image) {
  const std::string extension = image.kind == schema::ImageKind::Fatbin ? ".fatbin" : ".so";
  return image.name.ends_with(extension) ? image.name : image.name + extension;
}

}  // namespace

void extract(const ConvertOptions& options) {
  const Contents contents = read_bundle(options.input);
  std::map<std::string, const Image*> files;
  for (const auto& [name, image] : contents.images) {
    if (!files.emplace(file_name_of(image.metadata), &image).second) fail("two images have the file name of ", name);
  }
  for (const auto& [name, image] : files) check_outputs({fs::path(options.output) / name}, {options.input});
  std::error_code error;
  fs::create_directories(options.output, error);
  if (error) fail("cannot create the folder ", options.output, ": ", error.message());
  for (const auto& [name, image] : files) {
    const fs::path path = fs::path(options.output) / name;
    // Writing would follow it out of the folder.
    if (fs::is_symlink(path)) fs::remove(path);
    write_file(path, image->bytes);
    std::cout << path.string() << '\n';
  }
}

}  // namespace accy::generator
