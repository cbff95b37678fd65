// A cubin is ELF. Its sections .nv.info.KERNEL and .nv.compat are lists of attributes.
#include "compile/cubin.hpp"

#include <gelf.h>

#include <cstring>

namespace accy::generator {
namespace {

constexpr uint8_t kRequiredBlock = 0x10, kParameter = 0x17, kLargeParameter = 0x45;  // in .nv.info
constexpr uint8_t kIsForOneGpu = 0x09;                                               // in .nv.compat
// Before version 8 of the ABI, the header's flags say that, and hold the capability in their lowest byte.
constexpr uint32_t kFirstNewAbi = 8, kOldIsForOneGpu = 0x800;

constexpr uint64_t kReservedSharedBytes = 1024;

template <typename Number>
Number number_at(std::string_view bytes, size_t offset) {
  Number number{};
  if (offset + sizeof(number) > bytes.size()) fail("an attribute is cut short");
  std::memcpy(&number, &bytes[offset], sizeof(number));
  return number;
}

// Each is a form, a code, and two bytes that are the value or, in the last form, its length.
void for_each_attribute(std::string_view section, const std::function<void(uint8_t, std::string_view)>& visit) {
  constexpr uint8_t kSized = 4;
  while (!section.empty()) {
    const bool is_sized = number_at<uint8_t>(section, 0) == kSized;
    const size_t length = is_sized ? number_at<uint16_t>(section, 2) : 0;
    visit(number_at<uint8_t>(section, 1), is_sized ? section.substr(4, length) : section.substr(2, 2));
    section.remove_prefix(std::min(4 + length, section.size()));
  }
}

ReadyKernel read_kernel_attributes(std::string_view section) {
  ReadyKernel kernel;
  for_each_attribute(section, [&](uint8_t code, std::string_view value) {
    for (size_t axis = 0; code == kRequiredBlock && axis < 3; ++axis)
      kernel.required_block.at(axis) = number_at<uint32_t>(value, 4 * axis);
    if (code != kParameter && code != kLargeParameter) return;
    const size_t index = number_at<uint16_t>(value, 4);
    kernel.parameters.resize(std::max(kernel.parameters.size(), index + 1));
    kernel.parameters[index].bytes =
        code == kParameter ? number_at<uint32_t>(value, 8) >> 18 : number_at<uint16_t>(value, 8);
  });
  return kernel;
}

}  // namespace

void read_cubin(ReadyFile& file) {
  elf_version(EV_CURRENT);
  std::string bytes = file.bytes;
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(bytes.data(), bytes.size()), elf_end);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr || header.e_machine != EM_CUDA) fail("it is not a cubin");
  if (header.e_type != ET_EXEC)
    fail("it is an unlinked object, which no GPU can load; link it, or compile it without -rdc");
  const bool is_old = header.e_ident[EI_ABIVERSION] < kFirstNewAbi;
  file.architecture = {Architecture::Kind::Cubin, static_cast<int>(header.e_flags >> (is_old ? 0 : 8) & 0xff),
                       is_old && (header.e_flags & kOldIsForOneGpu) != 0 ? "a" : ""};

  std::map<std::string, std::string_view> sections;
  std::set<std::string> entries, without_static_shared;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr about;
    const char* name =
        gelf_getshdr(section, &about) != nullptr ? elf_strptr(elf.get(), header.e_shstrndx, about.sh_name) : nullptr;
    if (name == nullptr) fail("its sections are damaged");
    sections[name] = std::string_view(bytes).substr(std::min<size_t>(about.sh_offset, bytes.size()), about.sh_size);
    // A kernel's shared memory has a section if the file uses dynamic shared memory, or the kernel has static arrays.
    const bool is_only_reserved = about.sh_size == (file.architecture.capability >= 90 ? kReservedSharedBytes : 0);
    if (is_only_reserved) without_static_shared.insert(name);
    Elf_Data* table = about.sh_type == SHT_SYMTAB ? elf_getdata(section, nullptr) : nullptr;
    GElf_Sym symbol;
    for (int index = 0; table != nullptr && gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      constexpr uint8_t kIsEntry = 0x10;
      const char* text = elf_strptr(elf.get(), about.sh_link, symbol.st_name);
      if (text == nullptr) continue;
      if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) file.variables.insert(text);
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kIsEntry) != 0) entries.insert(text);
    }
  }
  if (sections.empty()) fail("it is cut short");
  for (const std::string& name : entries) file.kernels[name] = read_kernel_attributes(sections[".nv.info." + name]);
  for (auto& [name, kernel] : file.kernels)
    kernel.has_dynamic_shared_memory = entries.size() == 1 && without_static_shared.contains(".nv.shared." + name);
  for_each_attribute(sections[".nv.compat"], [&](uint8_t code, std::string_view value) {
    if (code == kIsForOneGpu && number_at<uint8_t>(value, 0) != 0) file.architecture.suffix = "a";
  });
}

}  // namespace accy::generator
