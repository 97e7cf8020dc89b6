#include "os/DynamicLibrary.hh"

#include <dlfcn.h>

namespace PTL::os {

void* load_symbol(const char* library_name, const char* symbol_name) noexcept {
    void* const library = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
    return library ? dlsym(library, symbol_name) : nullptr;
}

}  // namespace PTL::os
