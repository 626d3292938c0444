#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "llama/api.h"

namespace gesso::models {

using llama::api;
using llama::Owned;

// Innermost first, as ggml counts.
using Shape = std::array<int64_t, GGML_MAX_DIMS>;

struct StoredTensor {
  ggml_type type;
  Shape shape;
  // The file that holds it, and where.
  std::string path;
  size_t offset;
  size_t bytes;
};

// The header of a GGUF, and of its other parts if it is split. ggml aborts when a key is read as the wrong
// type; here a key that is missing or of the wrong kind throws an error that names it.
class GgufFile {
 public:
  explicit GgufFile(const std::string& path);

  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key) const;
  // A number or a boolean, of any width.
  [[nodiscard]] double number(const std::string& key) const;
  // An array of exactly `count` of them, or a single one that stands for all.
  [[nodiscard]] std::vector<double> numbers(const std::string& key, size_t count) const;

  [[nodiscard]] const gguf_context* header() const { return header_.get(); }
  [[nodiscard]] const std::map<std::string, StoredTensor>& tensors() const { return tensors_; }

 private:
  [[nodiscard]] int64_t find(const std::string& key) const;
  void list_tensors(const gguf_context* header, const std::string& path);

  Owned<gguf_context> header_;
  std::map<std::string, StoredTensor> tensors_;
};

}  // namespace gesso::models
