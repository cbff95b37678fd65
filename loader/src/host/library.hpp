// A host image, loaded from memory.
#pragma once

#include "bundle/bundle.hpp"

namespace accy::loader {

class Library : public LoadedImage {
 public:
  Library(const accy_bundle& bundle, uint32_t image);
  ~Library() override;

  void* function(const accy_entry& entry, const char* symbol) const;

 private:
  // Loads the file through `folder`, which lists descriptors. False if the file is not there.
  bool open_through(const std::string& folder, const char* name);

  Descriptor file_;  // stays open, so that no other image is given its path
  void* handle_ = nullptr;
};

}  // namespace accy::loader
