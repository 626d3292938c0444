#pragma once

#include <mtmd.h>

#include <cstdint>
#include <span>
#include <string>

#include "projector/view.h"

namespace gesso::projector {

// A context of libmtmd, with what its public API lacks. This class alone knows the library's insides.
class MtmdContext {
 public:
  // Without a model it can only be measured. Throws if the file holds no sound encoder of pictures.
  MtmdContext(const std::string& path, const llama_model* model, const mtmd_context_params& params,
              bool weightless);

  [[nodiscard]] mtmd_context* get() const { return context_.get(); }

  // How many numbers it makes for each cell.
  [[nodiscard]] int32_t row_width() const;

  // Builds the graph of the largest chunk within a budget, and allocates nothing.
  [[nodiscard]] Memory measure(int32_t budget);

  // The chunks of a PNG or JPEG. Without a file they have their sizes, but cannot be encoded.
  [[nodiscard]] mtmd::input_chunks_ptr prepare(const View& view, std::span<const uint8_t> file);

  // Whether two chunks are sure to have the same rows.
  [[nodiscard]] bool are_twins(const mtmd_input_chunk& first, const mtmd_input_chunk& second) const;

 private:
  void aim_at(const View& view);

  mtmd::context_ptr context_;
  // The file's own limits, which a view may only lower.
  int32_t least_pixels_;
  int32_t most_pixels_;
  int32_t longest_edge_;
};

}  // namespace gesso::projector
