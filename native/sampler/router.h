#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sampler/backends.h"
#include "sampler/core/canvas.h"
#include "sampler/fetcher.h"
#include "sampler/routing.h"
#include "sampler/sampler.h"

namespace gesso::sampler {

// One row to draw from. `row.data` is an address in the router's source, which the host may be unable to
// read.
struct Request {
  const Sampler* sampler;
  Step step;
  Row row;
  Draw* result;
};

// Takes one model's logits to the back end that should sample them, and records where each row went and why.
// A back end that fails is switched off and another does its work, so only a wrong argument throws. One
// thread uses it.
class Router {
 public:
  // The source outlives the router. With none, rows are in the host's memory.
  explicit Router(Source* source = nullptr) : source_(source), fetcher_(source) {}

  // Why logits that lie where the source now is must always be copied, if they must. Opens and checks the
  // back end that would read them, so that the first token does not wait for that.
  [[nodiscard]] std::optional<std::string> obstacle();

  // Fills each request's result, and advances no sampler. However many rows a GPU draws, it is waited for
  // once.
  void draw(std::span<const Request> requests);

  // As reduce_canvas(), whose `threads` it passes on.
  Dispatch reduce(const Canvas& canvas, Target wanted, int32_t threads, std::span<CanvasCell> cells);

  // How many cells of a reduction differ from the reference's.
  int32_t check(const Canvas& canvas, int32_t threads, std::span<const CanvasCell> cells);

  // The rows where the host can read and change them: themselves, or copies that last until the next call.
  // reduce() takes either.
  std::span<const Row> fetch(std::span<const Row> rows) { return fetcher_.fetch(rows); }

  [[nodiscard]] Home home() const { return fetcher_.home(); }
  // If so, rows that may turn out not to be needed are cheaper than a second call.
  [[nodiscard]] bool draws_on_gpu(const Sampler& sampler);
  // How often sampling has waited for a GPU: for its kernels, or for a copy.
  [[nodiscard]] int64_t waits() const { return kernel_waits_ + fetcher_.copies(); }

 private:
  Dispatch plan(Target wanted, std::optional<Detour> obstacle = std::nullopt);
  Dispatch settle(Dispatch dispatch);
  Dispatch divert(const Detour& detour) { return settle({next_choice(detour.from), false, detour}); }
  Canvas on_host(Canvas canvas);
  void draw_on_gpu(Target target, std::span<const Request> requests);
  void draw_on_host(const Request& request);
  // Runs `work` on the rows as the GPU reaches them, behind a forward pass that is still running. False if it
  // failed, and is now off.
  template <typename Work>
  bool run_on_gpu(Target target, std::span<const Row> rows, Work work);

  Source* source_;
  Fetcher fetcher_;
  Backends backends_;
  int64_t kernel_waits_ = 0;
  // Reused from step to step.
  std::vector<const Request*> batch_;
  std::vector<Row> rows_;
  std::vector<gpu::Job> jobs_;
  Draw expected_;
};

// This thread's router for rows in the host's memory.
Router& host_router();

}  // namespace gesso::sampler
