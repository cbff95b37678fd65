// From `name=value` words to an entry's arguments.
#pragma once

#include <map>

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

// Whether an array of NumPy's type can be the argument: its lanes for a vector, void for bf16, u8 for a struct.
bool array_fits(const schema::ArgumentT& argument, accy_type array_type);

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
};

// Parses the scalars, infers those that the arrays' shapes settle, and checks them and the arrays. Reads no array.
// Arguments may be missing.
BoundCall bind_call(const schema::EntryT& entry, GivenArguments& given, const accy_device_info& device);

void require_all_arguments(const BoundCall& call);

// "f32[n, 4]" for a buffer, "u32" for a scalar.
std::string type_text(const schema::EntryT& entry, const schema::ArgumentT& argument);

}  // namespace accy::generator
