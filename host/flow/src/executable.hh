// What a 64-bit ELF executable takes from shared libraries.
#pragma once

#include <elf.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace FlowIlufab {

// Both lists are empty for any other kind of file.
struct Imports {
    std::vector<std::string> libraries, symbols;

    explicit Imports(const std::filesystem::path& path) : file_(path, std::ios::binary), size_(file_size(path)) {
        const auto header = read<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
        if (header.empty() || !std::equal(ELFMAG, ELFMAG + SELFMAG, header[0].e_ident) ||
            header[0].e_ident[EI_CLASS] != ELFCLASS64)
            return;
        const auto sections = read<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
        for (const auto& section : sections) {
            if ((section.sh_type != SHT_DYNAMIC && section.sh_type != SHT_DYNSYM) || section.sh_link >= sections.size())
                continue;
            auto names = read<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
            names.push_back('\0');
            const auto name = [&](std::size_t at) { return &names[std::min(at, names.size() - 1)]; };
            if (section.sh_type == SHT_DYNAMIC) {
                for (const auto& entry : read<Elf64_Dyn>(section.sh_offset, section.sh_size))
                    if (entry.d_tag == DT_NEEDED) libraries.push_back(name(entry.d_un.d_val));
            } else {
                for (const auto& symbol : read<Elf64_Sym>(section.sh_offset, section.sh_size))
                    if (symbol.st_shndx == SHN_UNDEF) symbols.push_back(name(symbol.st_name));
            }
        }
    }

  private:
    // Nothing, if the file ends before they do.
    template <class T>
    std::vector<T> read(std::uint64_t offset, std::uint64_t bytes) {
        if (offset > size_ || bytes > size_ - offset) return {};
        std::vector<T> items(bytes / sizeof(T));
        file_.seekg(offset).read(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
        return file_ ? items : std::vector<T>();
    }

    std::ifstream file_;
    std::uint64_t size_;
};

}  // namespace FlowIlufab
