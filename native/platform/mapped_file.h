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

// Asks for large pages under memory that has not been touched yet, where the system takes such hints.
void prefer_huge_pages(std::span<std::byte> memory);

// Takes the whole pages within part of a mapped file out of this process's resident set. They stay in the
// system's cache of the file, and can be read again.
void release_pages(std::span<const std::byte> mapped);

}  // namespace gesso::platform
