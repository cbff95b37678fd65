// Reports for people.
#pragma once

#include "report/launch_preview.hpp"

namespace accy::generator {

using Rows = std::vector<std::vector<std::string>>;

// In aligned columns.
std::string table_text(const Rows& rows, std::string_view indent = "");
// "1 image", "2 images"
std::string count_text(size_t count, const std::string& one, const std::string& several = {});

// "dtype=f32 threads=128"
std::string parameters_text(const schema::EntryT& entry);
// "(y: out f32[n], n: u32)"
std::string signature_text(const schema::EntryT& entry);
// "a driver for CUDA 13.0, glibc 2.34"
std::string needs_text(const Contents& contents);

// One line for each entry and image.
std::string bundle_text(const Contents& contents, const std::vector<LaunchPreview>& entries);
std::string entry_text(const Contents& contents, const LaunchPreview& preview);

}  // namespace accy::generator
