#pragma once

#include <string>
#include <vector>

namespace accy::generator {

// An empty string or list means that the option was not given.
struct BuildOptions {
  std::vector<std::string> manifests;
  std::string output;                      // -o
  std::vector<std::string> architectures;  // --arch A,B
  unsigned jobs = 0;                       // -j; 0 for one per processor
  std::string cache_dir;                   // --cache-dir
  bool no_cache = false;                   // --no-cache
  std::vector<std::string> headers;        // --header, repeatable: C if it ends in .h, else C++
  std::string name_space;                  // --namespace
  std::string depfile;                     // --depfile
  std::string tuning;                      // --tuning
  bool winners_only = false;               // --winners-only
  std::string shard;                       // --shard I/N
  std::string cuda_root;                   // --cuda-root
  std::string host_compiler;               // --host-compiler
  std::vector<std::string> host_options;   // --host-option=X, repeatable
  bool verbose = false;                    // -v: names each unit that is compiled
};

void build(const BuildOptions& options);

struct FamiliesOptions {
  std::string name;                  // empty to list them all
  std::vector<std::string> folders;  // --families, repeatable
  bool markdown = false;             // --markdown: the whole reference
};

void families(const FamiliesOptions& options);

// `accy nvrtc ARGUMENT...`, a hidden command through which `build` runs NVRTC. Returns the exit status.
int run_nvrtc(const std::vector<std::string>& arguments);

}  // namespace accy::generator
