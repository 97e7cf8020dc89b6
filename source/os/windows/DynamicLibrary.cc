#include "os/DynamicLibrary.hh"

#include <windows.h>

namespace PTL::os {

void* load_symbol(const char* library_name, const char* symbol_name) noexcept {
    // As on Linux, the working directory is not searched.
    auto* const library = LoadLibraryExA(library_name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    return library ? reinterpret_cast<void*>(GetProcAddress(library, symbol_name)) : nullptr;
}

}  // namespace PTL::os
