#include "platform/mapped_file.h"

#include <filesystem>
#include <memory>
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

// Unlocking pages that are not locked is Windows' way to trim them from the working set.
void release_pages(std::span<const std::byte> mapped) {
  VirtualUnlock(const_cast<std::byte*>(mapped.data()), mapped.size());
}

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

void release_pages(std::span<const std::byte> mapped) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* start = const_cast<std::byte*>(mapped.data());
  size_t size = mapped.size();
  if (std::align(page, page, start, size) != nullptr) madvise(start, size - size % page, MADV_DONTNEED);
}

#endif

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20;
  void* start = memory.data();
  size_t size = memory.size();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size - size % kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace gesso::platform
