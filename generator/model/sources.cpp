#include "model/sources.hpp"

#include "model/expressions.hpp"

namespace accy::generator {
namespace {

void add_source(const NodePtr& node, const NodePtr& architecture, Family& family) {
  const std::string& path = text_of(*node, "source");
  std::error_code ignored;
  // A file's own name may hold a brace.
  const bool is_pattern = path.find('{') != std::string::npos && !fs::exists(family.folder() / path, ignored);
  if (!is_pattern) existing(family, path, fs::file_type::regular, node->place);
  Source& source =
      family.sources.emplace_back(Source{is_pattern ? pattern_of(node) : Pattern{{path}, {}, node->place}});
  if (family.sources.size() == 1) family.is_ready_code = is_ready_code(path);
  if (family.is_ready_code != is_ready_code(path))
    fail_at(node->place, "a family has either CUDA sources or ready code (.ptx and .cubin); make a family of each");
  if (!architecture) return;
  source.architecture = Architecture::parse(architecture->text, architecture->place);
  if (!source.architecture->is_cuda())
    fail_at(architecture->place, "files are listed by GPU; the host runs the PTX that suits compute_90 best");
  if (!family.is_ready_code)
    fail_at(architecture->place, "only .ptx and .cubin files are listed by architecture; give steps `architectures`");
}

}  // namespace

void read_sources(const NodePtr& node, Family& family) {
  for (const NodePtr& item : items_of(node)) {
    if (item->kind != Node::Kind::Map) add_source(item, nullptr, family);
    for (const auto& [architecture, path] : item->members) {
      if (path->kind == Node::Kind::Null) fail_at(item->place, "put a pattern that starts with { in quotes");
      add_source(path, architecture, family);
    }
  }
  if (family.sources.empty()) fail_at(node->place, "source names no file");
}

}  // namespace accy::generator
