#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "llama/projector_host.h"
#include "projector/view.h"

namespace gesso::projector {

class MtmdContext;

// Some of the model's marker tokens, or else the cells of a picture or of one tile.
struct Chunk {
  std::vector<int32_t> tokens = {};
  int32_t cells = 0;
  int32_t positions = 0;
  // As llama::Run takes them.
  std::vector<int32_t> coordinates = {};
};

struct Measurement {
  Memory memory;
  bool bidirectional;
};

// From the file's header alone.
Measurement measure(const llama::ProjectorHost& host, const std::string& path, bool gpu, int32_t budget);

// A vision encoder, and its projection into a model's embeddings. One thread may lay out while another
// encodes.
class Projector {
 public:
  // Hears a fraction from 0 to 1, and returns whether to go on. It must not throw.
  using Listener = std::function<bool(float)>;

  // Reads only the header. The host's model outlives the projector.
  Projector(const llama::ProjectorHost& host, std::string path, bool gpu, int32_t threads);
  Projector(const Projector&) = delete;
  Projector& operator=(const Projector&) = delete;
  ~Projector();

  [[nodiscard]] bool bidirectional() const;
  [[nodiscard]] std::optional<std::string> gpu() const;

  [[nodiscard]] std::vector<Chunk> lay_out(const View& view);

  // The rows of each chunk of cells. The first call loads the weights.
  [[nodiscard]] std::vector<std::vector<float>> encode(std::span<const uint8_t> file, const View& view,
                                                       const Listener& listener);

 private:
  void load_weights(const Listener& listener);

  const llama_model* model_;
  std::string path_;
  bool wants_gpu_;
  int32_t threads_;
  std::unique_ptr<MtmdContext> weightless_;
  std::unique_ptr<MtmdContext> encoder_;
};

}  // namespace gesso::projector
