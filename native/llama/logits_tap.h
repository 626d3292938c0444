#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "llama/api.h"
#include "llama/tensor_source.h"

namespace gesso::llama {

// Finds the logits where the graph wrote them.
//
// llama_decode skips its copy of the logits when every sequence has a backend sampler. The tap is such a
// sampler: it adds nothing to the graph, and only remembers the tensor that it is shown. That tensor holds
// the rows of the last micro-batch, and is valid until the next decode.
class LogitsTap final : public TensorSource {
 public:
  // Changes a graph that is being built, and returns the tensor that then holds its logits.
  using Edit = std::function<ggml_tensor*(ggml_context*, ggml_cgraph*, ggml_tensor* logits)>;

  explicit LogitsTap(int32_t sequences, Edit edit = {});
  LogitsTap(const LogitsTap&) = delete;
  LogitsTap& operator=(const LogitsTap&) = delete;
  ~LogitsTap() override = default;

  // False when llama.cpp refuses backend samplers. The tap must outlive `context`, and attaches only once.
  [[nodiscard]] bool attach(llama_context* context);
  void detach(llama_context* context);

  // After a decode with outputs: why no back end could read the tensor as rows of floats, if none could.
  [[nodiscard]] std::optional<std::string> obstacle() const;

  // The address of the first row, or null unless the tensor has exactly this shape.
  [[nodiscard]] const float* rows(int32_t count, int32_t vocabulary_size) const;

  // Leaves the wait for a decode to whoever first needs its logits, or its end. Null is no decode.
  void defer(llama_context* context);
  [[nodiscard]] bool is_being_written() const override { return running_ != nullptr; }
  void await() override;
  // The time that await() took over the last deferred decode.
  [[nodiscard]] double awaited_ms() const { return awaited_ms_; }

 private:
  static llama_sampler_i* sampler_functions();

  Edit edit_;
  // Each row of a graph is shown to the tap in turn.
  bool has_seen_graph_ = false;
  llama_context* running_ = nullptr;
  double awaited_ms_ = 0;
  std::vector<Owned<llama_sampler>> chains_;
};

}  // namespace gesso::llama
