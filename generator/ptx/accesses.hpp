// What a kernel's PTX does with the memory behind its parameters and its module's variables.
#pragma once

#include <set>

#include "ptx/module.hpp"

namespace accy::generator::ptx {

// Memory goes by a variable's symbol or by parameter_name(). A pointer that is itself read from memory is not followed.
std::string parameter_name(std::string_view kernel, size_t index);

// Each covers the functions that the kernel calls.
bool waits_for_previous_kernel(const Module& module, std::string_view kernel);
bool reads_as_constant(const Module& module, std::string_view kernel);
std::set<std::string> memory_written(const Module& module, std::string_view kernel);
// By ld.global.nc, which the compiler is free to move above a wait.
std::set<std::string> memory_read_as_constant(const Module& module, std::string_view kernel);

// Whether every thread waits for the previous kernel before it touches memory, or lets the next kernel start.
bool waits_first(const Module& module, std::string_view kernel);

// The module's variables and functions that any instruction names.
std::set<std::string_view> symbols_used(const Module& module);

}  // namespace accy::generator::ptx
