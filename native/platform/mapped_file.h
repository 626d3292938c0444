#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace gesso::platform {

// A whole file, mapped read-only.
class MappedFile {
 public:
  // `path` is UTF-8. Throws when the file cannot be mapped.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  // Not const only because ggml takes its buffers that way: a write would crash.
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace gesso::platform
