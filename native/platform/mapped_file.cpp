#include "platform/mapped_file.h"

#include <filesystem>
#include <system_error>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#endif

namespace gesso::platform {
namespace {

[[noreturn]] void fail(int code, const std::string& path) {
  throw std::system_error(code, std::system_category(), path + " cannot be mapped into memory");
}

}  // namespace

#ifdef _WIN32

MappedFile::MappedFile(const std::string& path) {
  const std::filesystem::path wide(std::u8string(path.begin(), path.end()));
  const size_t size = std::filesystem::file_size(wide);
  HANDLE file = CreateFileW(wide.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail(static_cast<int>(GetLastError()), path);
  HANDLE mapping = CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr);
  void* data = mapping == nullptr ? nullptr : MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size);
  const auto code = static_cast<int>(GetLastError());
  if (mapping != nullptr) CloseHandle(mapping);
  CloseHandle(file);
  if (data == nullptr) fail(code, path);
  bytes_ = {static_cast<std::byte*>(data), size};
}

MappedFile::~MappedFile() { UnmapViewOfFile(bytes_.data()); }

#else

MappedFile::MappedFile(const std::string& path) {
  const size_t size = std::filesystem::file_size(path);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) fail(errno, path);
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  const int code = errno;
  close(file);
  if (data == MAP_FAILED) fail(code, path);
  bytes_ = {static_cast<std::byte*>(data), size};
}

MappedFile::~MappedFile() { munmap(bytes_.data(), bytes_.size()); }

#endif

}  // namespace gesso::platform
