// The keys of each kind of map in manifests and family files. A test holds the JSON Schemas to them.
#pragma once

#include "document/fields.hpp"

namespace accy::generator::schemas {

inline const MapSchema kManifest{"a manifest",
                                 {"name", "architectures", "include", "families", "instances"},
                                 "{architectures: [sm_90, cpu], instances: [{family: demo.saxpy}]}"};
// Beside its family's parameters.
inline const MapSchema kInstance{"an instance", {"family", "target", "static", "profile", "exclude", "architectures"}};
inline const MapSchema kProfile{"a profile", {"min", "max", "axis"}, "profile: {n: {min: 1, max: 4096}}"};

inline const MapSchema kFamily{"a family file",
                               {"family",    "version", "summary",   "description",  "target",       "parameters",
                                "arguments", "types",   "let",       "require",      "tune_require", "only_on_request",
                                "scratch",   "source",  "compiler",  "defines",      "includes",     "options",
                                "steps",     "cpu",     "constants", "architectures"}};
inline const MapSchema kTarget{"a target", {"when", "pattern"}, R"({when: wide, pattern: "demo.wide_{dtype}"})"};
inline const MapSchema kType{"a type", {"cpp", "header"}, "Params: {cpp: sim::Params, header: params.h}"};
inline const MapSchema kParameter{"a parameter",
                                  {"values", "default", "min", "max", "tune", "when", "summary"},
                                  "threads: {default: 256, tune: [128, 256]}"};
inline const MapSchema kScalar{"an argument",
                               {"name", "summary", "when", "scalar", "min", "max", "default", "axis"},
                               "{name: n, scalar: u32, axis: n}"};
inline const MapSchema kBuffer{
    "an argument",
    {"name", "summary", "when", "in", "out", "inout", "shape", "align", "optional", "opaque", "may_alias"},
    "{name: x, in: f32, shape: [n]} or {name: n, scalar: u32}; `scratch` is a list beside `arguments`"};
inline const MapSchema kRequirement{
    "a requirement", {"check", "message"}, "{check: n % 4 == 0, message: four at a time}"};
inline const MapSchema kScratch{"a scratch buffer",
                                {"name", "type", "shape", "when", "summary"},
                                "scratch: [{name: partials, type: f32, shape: [blocks]}]"};
inline const MapSchema kCpu{"cpu",
                            {"source", "function", "args", "workspace", "scratch", "options"},
                            "cpu: emulated, or cpu: {source: saxpy.cpp, function: saxpy}"};

inline const MapSchema kFilledStruct{
    "a struct in `args`", {"struct", "fields"}, "{struct: Params, fields: {out: y, size: n}}"};

// A step's first key tells its form.
inline const MapSchema kKernelStep{
    "a `kernel` step",
    {"kernel", "when", "args", "grid", "block", "shared_bytes", "cooperative", "cluster", "overlap", "architectures"},
    "{kernel: saxpy, grid: [blocks], block: [256]}"};
inline const MapSchema kFillStep{
    "a `fill` step", {"fill", "when", "value", "count", "architectures"}, "{fill: y, value: 0}"};
inline const MapSchema kCopyStep{
    "a `copy` step", {"copy", "when", "to", "architectures"}, "{copy: weights, to: constant_weights}"};
inline const MapSchema kRepeatStep{
    "a `for` step", {"for", "when", "let", "steps", "architectures"}, "{for: {pass: [0, 1]}, steps: [...]}"};
inline const MapSchema kGroupStep{
    "a group of steps", {"steps", "when", "let", "architectures"}, "{when: n > 1024, steps: [...]}"};
inline const MapSchema kCasesStep{"a `cases` step",
                                  {"cases", "when", "architectures"},
                                  "cases: [{when: n > 1024, steps: [...]}, {otherwise: [...]}]"};
inline const MapSchema kOtherwise{"the last case", {"otherwise"}, "otherwise: [{fill: y}]"};
inline const MapSchema kInlineStep{"a `family` step",
                                   {"family", "when", "parameters", "args", "architectures"},
                                   "{family: demo.saxpy, parameters: {dtype: f64}, args: [y, x, n, a]}"};

}  // namespace accy::generator::schemas
