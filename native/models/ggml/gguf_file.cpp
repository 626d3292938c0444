#include "models/ggml/gguf_file.h"

#include <algorithm>
#include <stdexcept>

#include "llama/errors.h"

namespace gesso::models {
namespace {

Owned<gguf_context> read_header(const std::string& path) {
  llama::forget_llama_errors();
  Owned<gguf_context> header(api().gguf_init_from_file(path.c_str(), {.no_alloc = true, .ctx = nullptr}),
                             api().gguf_free);
  if (!header) llama::throw_llama_error(path + " cannot be read as a GGUF");
  return header;
}

// Parts are named STEM-00001-of-00003.gguf, and so on.
std::string path_of_part(std::string first, int32_t part) {
  const size_t at = first.rfind("-00001-of-");
  if (at == std::string::npos) throw std::runtime_error("the file is split, and not named as a first part");
  const std::string number = std::to_string(part);
  return first.replace(at + 6 - number.size(), number.size(), number);
}

template <typename Element>
double element(const void* data, size_t index) {
  return static_cast<double>(static_cast<const Element*>(data)[index]);
}

using Reader = double (*)(const void* data, size_t index);

// Null for a type that is not a number.
Reader reader_of(gguf_type type) {
  switch (type) {
    case GGUF_TYPE_BOOL:
    case GGUF_TYPE_UINT8:
      return element<uint8_t>;
    case GGUF_TYPE_INT8:
      return element<int8_t>;
    case GGUF_TYPE_UINT16:
      return element<uint16_t>;
    case GGUF_TYPE_INT16:
      return element<int16_t>;
    case GGUF_TYPE_UINT32:
      return element<uint32_t>;
    case GGUF_TYPE_INT32:
      return element<int32_t>;
    case GGUF_TYPE_UINT64:
      return element<uint64_t>;
    case GGUF_TYPE_INT64:
      return element<int64_t>;
    case GGUF_TYPE_FLOAT32:
      return element<float>;
    case GGUF_TYPE_FLOAT64:
      return element<double>;
    default:
      return nullptr;
  }
}

}  // namespace

GgufFile::GgufFile(const std::string& path) : header_(read_header(path)) {
  list_tensors(header_.get(), path);
  const double parts = has("split.count") ? number("split.count") : 1;
  for (int32_t part = 2; part <= parts; ++part) {
    const std::string part_path = path_of_part(path, part);
    list_tensors(read_header(part_path).get(), part_path);
  }
}

void GgufFile::list_tensors(const gguf_context* header, const std::string& path) {
  for (int64_t index = 0; index < api().gguf_get_n_tensors(header); ++index) {
    StoredTensor tensor{
        .type = api().gguf_get_tensor_type(header, index),
        .shape = {},
        .path = path,
        .offset = api().gguf_get_data_offset(header) + api().gguf_get_tensor_offset(header, index),
        .bytes = api().gguf_get_tensor_size(header, index)};
    std::copy_n(api().gguf_get_tensor_ne(header, index), GGML_MAX_DIMS, tensor.shape.begin());
    tensors_.emplace(api().gguf_get_tensor_name(header, index), tensor);
  }
}

bool GgufFile::has(const std::string& key) const {
  return api().gguf_find_key(header_.get(), key.c_str()) >= 0;
}

int64_t GgufFile::find(const std::string& key) const {
  const int64_t index = api().gguf_find_key(header_.get(), key.c_str());
  if (index < 0) throw std::runtime_error("the key " + key + " is missing");
  return index;
}

std::string GgufFile::text(const std::string& key) const {
  const int64_t index = find(key);
  if (api().gguf_get_kv_type(header_.get(), index) != GGUF_TYPE_STRING) {
    throw std::runtime_error("the key " + key + " is not text");
  }
  return api().gguf_get_val_str(header_.get(), index);
}

double GgufFile::number(const std::string& key) const { return numbers(key, 1).front(); }

std::vector<double> GgufFile::numbers(const std::string& key, size_t count) const {
  const gguf_context* header = header_.get();
  const int64_t index = find(key);
  const gguf_type type = api().gguf_get_kv_type(header, index);
  const bool is_array = type == GGUF_TYPE_ARRAY;
  const Reader read = reader_of(is_array ? api().gguf_get_arr_type(header, index) : type);
  if (read == nullptr) throw std::runtime_error("the key " + key + " is not a number");
  if (is_array && api().gguf_get_arr_n(header, index) != count) {
    throw std::runtime_error("the key " + key + " has " +
                             std::to_string(api().gguf_get_arr_n(header, index)) +
                             " values, and should have " + std::to_string(count));
  }
  const void* data =
      is_array ? api().gguf_get_arr_data(header, index) : api().gguf_get_val_data(header, index);
  std::vector<double> values(count);
  for (size_t at = 0; at < count; ++at) values[at] = read(data, is_array ? at : 0);
  return values;
}

}  // namespace gesso::models
