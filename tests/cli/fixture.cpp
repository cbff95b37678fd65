#include "fixture.hpp"

#include "support/error.hpp"

namespace accy::generator {

std::string npy_bytes(const std::string& descr, const std::string& shape, const std::string& data, bool fortran_order,
                      int version) {
  std::string header = concat("{'descr': ", descr[0] == '[' ? descr : concat('\'', descr, '\''),
                              ", 'fortran_order': ", fortran_order ? "True" : "False", ", 'shape': ", shape, ", }");
  const size_t length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + header.size() + 1) % 64 != 0) header += ' ';
  const std::string length = bytes_of(std::vector{header.size() + 1}).substr(0, length_bytes);
  return concat("\x93NUMPY", static_cast<char>(version), '\0', length, header, '\n', data);
}

BundleFolder::BundleFolder() {
  fs::copy(CLI_TEST_SOURCES "/families", path() / "families", fs::copy_options::recursive);
  fs::copy(CLI_TEST_SOURCES "/kernels.yaml", path());
  static const std::string bundle = [&] {
    build("kernels.yaml", "kernels.accy");
    return read("kernels.accy");
  }();
  write("kernels.accy", bundle);
  write_f32("x.npy", {1, 2, 3});
  write_f32("y.npy", {10, 20, 30});
}

void BundleFolder::build(const std::string& manifest, const std::string& bundle, const std::string& options) const {
  Words words = split(concat("build ", manifest, " -o ", bundle, ' ', options, " --cache-dir"), ' ');
  words.emplace_back(CLI_TEST_CACHE);
  succeeds(words);
}

void BundleFolder::write_f32(const std::string& name, const std::vector<float>& values) const {
  write(name, npy_bytes("<f4", concat('(', values.size(), ",)"), bytes_of(values)));
}

}  // namespace accy::generator
