#include "platform/shared_library.h"

#include <stdexcept>

#ifdef _WIN32
#include <windows.h>

#include <filesystem>
#include <system_error>
#else
#include <dlfcn.h>
#endif

namespace gesso::platform {
namespace {

#ifdef _WIN32

void* open_library(const std::string& path) {
  const std::filesystem::path wide(std::u8string(path.begin(), path.end()));
  return LoadLibraryExW(wide.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void* find_symbol(void* handle, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), name));
}

std::string last_error() { return std::system_category().message(static_cast<int>(GetLastError())); }

#else

void* open_library(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

void* find_symbol(void* handle, const char* name) { return dlsym(handle, name); }

std::string last_error() { return dlerror(); }

#endif

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path) : handle_(open_library(path)) {
  if (handle_ != nullptr) return;
  const std::string cause = last_error();
  throw std::runtime_error("Cannot open " + path + ": " + cause);
}

void* SharedLibrary::find(const char* name) const { return find_symbol(handle_, name); }

}  // namespace gesso::platform
