#pragma once

#include <mutex>

#include "bundle/contents.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace accy::generator {

// Takes finished images, and the tools that made them, from any thread.
class ImageSink {
 public:
  explicit ImageSink(Contents& contents) : contents_(contents) {}

  // Returns the image's name. It ends in a hash of the bytes, so bundles that share a name share the image.
  std::string add(const std::string& stem, Image image) {
    std::string name = image.about.name = stem + '-' + hex(Hash().add(image.bytes).value());
    const std::lock_guard lock(mutex_);
    contents_.images[name] = std::move(image);
    return name;
  }

  void credit(const std::string& name, const std::string& version, const std::vector<std::string>& options) {
    const std::lock_guard lock(mutex_);
    schema::ToolT& tool = contents_.tools[name];
    tool.name = name;
    tool.version = version;
    tool.options = join(options, " ");
  }

 private:
  Contents& contents_;
  std::mutex mutex_;
};

}  // namespace accy::generator
