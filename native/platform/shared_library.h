#pragma once

#include <stdexcept>
#include <string>

namespace gesso::platform {

// A library opened by path. It is never closed: its threads and callbacks may outlive any owner.
class SharedLibrary {
 public:
  // `path` is UTF-8. Throws when the library cannot be opened.
  explicit SharedLibrary(const std::string& path);

  // Null when the library does not export `name`.
  [[nodiscard]] void* find(const char* name) const;

  // Throws when the library does not export `name`.
  template <typename Function>
  void bind(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(find(name));
    if (function == nullptr) throw std::runtime_error(std::string("a system library lacks ") + name);
  }

 private:
  void* handle_;
};

}  // namespace gesso::platform
