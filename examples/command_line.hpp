// The examples' command line: [FILE] [--check] [--device NAME] and options of their own, each with a value.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>

namespace accy::data {

struct CommandLine {
  std::string file;    // empty: make up an input
  bool check = false;  // compare with a plain reference
  std::map<std::string, std::string> options;

  const std::string& device() const { return options.at("--device"); }

  double number(const std::string& option) const {
    const std::string& text = options.at(option);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0') throw std::runtime_error(option + " takes a number, not '" + text + "'");
    return value;
  }
};

// `options` holds the defaults. Returns the exit status: 0, 1 if `example` throws, or 2 for wrong usage.
inline int run_example(int argc, char** argv, const std::string& file_kind, std::map<std::string, std::string> options,
                       void (*example)(const CommandLine&)) {
  options.emplace("--device", "auto");
  CommandLine line{.options = options};
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--check") {
      line.check = true;
    } else if (options.contains(word) && i + 1 < argc) {
      line.options[word] = argv[++i];
    } else if (!word.starts_with('-') && !file_kind.empty() && line.file.empty()) {
      line.file = word;
    } else {
      std::string usage = file_kind.empty() ? " [--check]" : " [" + file_kind + "] [--check]";
      for (const auto& [name, value] : options) usage += " [" + name + " " + (value.empty() ? "VALUE" : value) + "]";
      std::fprintf(stderr, "usage: %s%s\n", argv[0], usage.c_str());
      return 2;
    }
  }
  try {
    example(line);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

}  // namespace accy::data
