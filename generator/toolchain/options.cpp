#include "toolchain/options.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace accy::generator {
namespace {

using Words = std::vector<std::string>;

// Each is joined to its value, or followed by it.
const Words kHeaderFolderOptions{"-I", "-isystem", "-iquote", "-idirafter", "--include-path", "--system-include"};
const Words kLibraryFolderOptions{"-L", "--library-path", "-rpath-link", "-rpath", "--sysroot", "-isysroot"};
const Words kOptionsFileOptions{"@", "--options-file", "-optf", "-specs", "--specs", "--config"};
const Words kOtherPathOptions{"-B", "-T", "-include", "-imacros", "--pre-include", "-Wl,--version-script"};

// The value of one of the options `names` that word `index` holds; else empty.
std::string value_of(const Words& names, const Words& words, size_t index) {
  const std::string& word = words[index];
  if (index > 0 && std::ranges::count(names, words[index - 1]) != 0) return word;
  for (const std::string& name : names) {
    if (word.starts_with(name)) return word.substr(name.size() + (word[name.size()] == '='));
  }
  return {};
}

Words without(const Words& options, const Words& with_value, const Words& alone) {
  Words kept;
  for (size_t i = 0; i < options.size(); ++i) {
    const bool is_named = std::ranges::count(with_value, options[i]) + std::ranges::count(alone, options[i]) != 0;
    if (!is_named && value_of(with_value, options, i).empty()) kept.push_back(options[i]);
  }
  return kept;
}

bool is_source(const fs::path& file) {
  return std::ranges::count(Words{".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".cu", ".S", ".sx"},
                            file.extension().string()) != 0;
}

class OptionReader {
 public:
  explicit OptionReader(const std::function<std::string(const std::string&)>& resolve) : resolve_(resolve) {}

  void read(const Words& options) {
    inputs.words.insert(inputs.words.end(), options.begin(), options.end());
    Words words;
    for (const std::string& option : options) {
      // Such as -Wl,-L,dir or -Xptxas=-a,-b.
      const bool passes_on =
          option.starts_with("-W") || option.starts_with("-X") || option.find("-options=") != std::string::npos;
      const Words inner =
          passes_on ? split(replace_all(replace_all(option, "=-", ",-"), "=@", ",@"), ',') : Words{option};
      words.insert(words.end(), inner.begin(), inner.end());
    }
    for (size_t i = 0; i < words.size(); ++i) read_word(words, i);
  }

  NamedInputs inputs;

 private:
  fs::file_type type_of(const std::string& name) const {
    const fs::path path = resolve_(name);
    std::error_code ignored;
    // A name that is left as it was, and is relative, lies in the compiler's own folder.
    return path == name && path.is_relative() ? fs::file_type::none : fs::status(path, ignored).type();
  }

  void read_word(const Words& words, size_t index) {
    const std::string& word = words[index];
    if (word.starts_with("-D") || word.find("prefix-map") != std::string::npos) return;
    if (word.ends_with("=native")) inputs.unlistable = word;
    if (const std::string headers = value_of(kHeaderFolderOptions, words, index); !headers.empty()) {
      // nvcc takes a list.
      inputs.header_folders.insert(headers);
      for (const std::string& folder : split(headers, ',')) inputs.header_folders.insert(folder);
    } else if (const std::string libraries = value_of(kLibraryFolderOptions, words, index); !libraries.empty()) {
      inputs.library_folders.insert(libraries);
    } else if (const std::string files = value_of(kOptionsFileOptions, words, index); !files.empty()) {
      for (const std::string& file : type_of(files) == fs::file_type::regular ? Words{files} : split(files, ',')) {
        if (type_of(file) == fs::file_type::regular && inputs.files.insert(file).second)
          read(words_in(read_file(resolve_(file))));
      }
    } else if (const std::string library = value_of({"-l"}, words, index); !library.empty()) {
      const Words names =
          library[0] == ':' ? Words{library.substr(1)} : Words{"lib" + library + ".so", "lib" + library + ".a"};
      inputs.libraries.insert(names.begin(), names.end());
    } else {
      for (const std::string& name : {word, word.substr(word.find('=') + 1), value_of(kOtherPathOptions, words, index)})
        read_path(word, name);
    }
  }

  void read_path(const std::string& word, const std::string& name) {
    const fs::file_type type = type_of(name);
    // Such as a folder of programs or of profiles.
    if (type == fs::file_type::directory) inputs.unlistable = word;
    if (type != fs::file_type::regular) return;
    inputs.files.insert(name);
    inputs.has_sources |= is_source(name);
  }

  const std::function<std::string(const std::string&)>& resolve_;
};

}  // namespace

Words words_in(std::string_view text) {
  Words words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || std::isspace(static_cast<unsigned char>(c)) == 0) {
      words.back() += c;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

Words with_paths_from(const fs::path& folder, Words options,
                      const std::function<std::string(const fs::path&)>& rename) {
  const Words given = options;
  for (size_t i = 0; i < given.size(); ++i) {
    std::error_code ignored;
    std::string path = !given[i].starts_with('-') && fs::is_regular_file(folder / given[i], ignored) ? given[i] : "";
    for (const Words* names :
         {&kHeaderFolderOptions, &kLibraryFolderOptions, &kOptionsFileOptions, &kOtherPathOptions}) {
      const std::string value = value_of(*names, given, i);
      // A header to include first may lie in any search folder.
      if (!value.empty() &&
          (names == &kHeaderFolderOptions || names == &kLibraryFolderOptions || fs::exists(folder / value, ignored)))
        path = value;
    }
    if (path.empty() || fs::path(path).is_absolute()) continue;
    options[i].replace(given[i].size() - path.size(), path.size(), rename(folder / path));
  }
  return options;
}

NamedInputs inputs_named_by(const Words& options, const std::function<std::string(const std::string&)>& resolve) {
  OptionReader reader(resolve);
  reader.read(options);
  return std::move(reader.inputs);
}

Words without_code_options(const Words& options) {
  return without(options,
                 {"-Xptxas", "--ptxas-options", "-dopt", "--dopt", "-Werror", "--Werror", "--warning-as-error"},
                 {"-G", "--device-debug", "-lineinfo", "--generate-line-info", "-w", "--disable-warnings"});
}

Words without_link_options(const Words& options) {
  return without(options, {"-rdc", "--relocatable-device-code"}, {"-dc", "--device-c", "-dlto", "--dlink-time-opt"});
}

std::string take_standard(Words& options) {
  const Words names{"-std", "--std"};
  std::string standard;
  for (size_t i = 0; i < options.size(); ++i) {
    if (const std::string value = value_of(names, options, i); value.find("++") != std::string::npos) standard = value;
  }
  if (!standard.empty()) options = without(options, names, {});
  return standard;
}

Words header_folders_in(const Words& options) {
  Words folders;
  for (size_t i = 0; i < options.size(); ++i) folders.push_back(value_of(kHeaderFolderOptions, options, i));
  std::erase(folders, "");
  return folders;
}

Words ptxas_options(const Words& words) {
  Words options;
  for (size_t i = 0; i < words.size(); ++i) {
    for (const std::string& option : split(value_of({"-Xptxas", "--ptxas-options"}, words, i), ','))
      options.push_back(option);
    for (const char* name : {"maxrregcount", "fmad"}) {
      const std::string value = value_of({"-" + std::string(name), "--" + std::string(name)}, words, i);
      if (!value.empty()) options.push_back("--" + std::string(name) + '=' + value);
    }
  }
  return options;
}

}  // namespace accy::generator
