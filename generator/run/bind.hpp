// From `name=value` words to an entry's arguments.
#pragma once

#include <accy/accy.hpp>
#include <map>

#include "bundle/contents.hpp"
#include "bundle/partial_program.hpp"
#include "npy/npy.hpp"

namespace accy::generator {

// What the user gave for a call.
struct GivenArguments {
  std::map<std::string, std::string> values;   // numbers and file names; choosing an entry takes the parameters out
  std::map<std::string, std::string> outputs;  // where to save buffers
  fs::path folder;                             // that `values`' file names start from
  std::map<std::string, NpyFile> files;

  // Opens the file that `values` names, once.
  NpyFile& file(const std::string& name);
};

// From `name=value` words. A word of another form and a repeated name are wrong usage.
GivenArguments given_by(const std::vector<std::string>& values, const std::vector<std::string>& outputs = {});

// Refuses outputs that would replace each other or an input. Only `--out` may replace an array, as work in place does.
void check_call_outputs(const GivenArguments& given, const std::vector<fs::path>& other_inputs,
                        const std::vector<fs::path>& other_outputs = {});

struct Binding {
  std::string scalar;          // its bytes; empty while it is unknown
  NpyFile* file = nullptr;     // a buffer's first contents; else it starts as zeros
  std::optional<Shape> shape;  // of a present buffer's array, with a last axis for lanes
};

struct BoundCall {
  const schema::EntryT* entry;
  std::vector<Binding> arguments;  // static ones too
  KnownScalars known;
  std::vector<std::string> notes;     // on arrays that are not used as they are shaped
  std::vector<std::string> inferred;  // each scalar that an array's shape gave, with its value and that array
  std::string missing;                // what the loader says of the arguments that the call lacks; empty if it has all
};

// Parses the scalars, and has the loader infer the others and check the call. Reads no array. Arguments may be missing.
// The call's entry is the first of the signature's that admits it.
BoundCall bind_call(const Contents& contents, const Signature& signature, GivenArguments& given);

void require_all_arguments(const BoundCall& call);

// The loader never sees an entry's static scalars. This names one that has another value; else it is empty.
std::string static_mismatch(const schema::EntryT& entry, const KnownScalars& known);

// A line for each value and file, to follow a refusal. With `entry`, each file's line says what its buffer is.
std::string given_text(const GivenArguments& given, const schema::EntryT* entry = nullptr);

}  // namespace accy::generator
