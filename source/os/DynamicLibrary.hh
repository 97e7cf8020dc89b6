/// \file
/// Loading of optional shared libraries at run time.
#pragma once

#include "PTL/detail/os/Config.hh"

namespace PTL::os {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

/// Loads the shared library `library_name` permanently, and returns the address of `symbol_name`.
/// Returns null if the library or the symbol is missing.
PTL_API void* load_symbol(const char* library_name, const char* symbol_name) noexcept;

/// Returns the result of `load_symbol` as a pointer to the function type `Function`.
template <class Function>
Function* load_function(const char* library_name, const char* function_name) noexcept {
    return reinterpret_cast<Function*>(load_symbol(library_name, function_name));
}

}  // namespace PTL::os
