#pragma once

#include <string>
#include <vector>

#include "compile/compiler.hpp"

namespace accy::generator {

// An empty string or list means that the option was not given.
struct BuildOptions : CompileOptions, ProjectOptions {
  std::vector<std::string> manifests;
  std::string output;                      // -o
  std::vector<std::string> architectures;  // --arch A,B
  std::vector<std::string> headers;        // --header, repeatable: C if it ends in .h, else C++
  std::string name_space;                  // --namespace
  std::string depfile;                     // --depfile
  std::string tuning;                      // --tuning
  bool winners_only = false;               // --winners-only
  std::string shard;                       // --shard I/N
};

void build(const BuildOptions& options);

struct InitOptions : CompileOptions, ProjectOptions {
  std::vector<std::string> sources;
  std::string output;  // -o
};

void init(const InitOptions& options);

struct FamiliesOptions {
  std::string name;                  // empty to list them all
  std::vector<std::string> folders;  // --families, repeatable
  bool markdown = false;             // --markdown: the whole reference
};

void families(const FamiliesOptions& options);

}  // namespace accy::generator
