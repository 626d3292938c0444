#include "sampler/router.h"

#include <algorithm>
#include <stdexcept>

#include "sampler/host.h"

namespace gesso::sampler {
namespace {

Detour declined(Target from, gpu::Decline decline) {
  using enum gpu::Decline;
  const std::string_view cause = decline == kFormat     ? "format"
                                 : decline == kLongList ? "long-list"
                                 : decline == kStages   ? "stages"
                                                        : "range";
  return {from, cause, gpu::reason_of(decline)};
}

// Accelerate and the GPUs read only single precision.
std::optional<Detour> format_obstacle(Target target, std::span<const Row> rows) {
  const bool is_f32 = std::ranges::all_of(rows, [](Row row) { return row.format == Format::kF32; });
  if (is_f32 || target < Target::kAccelerate) return std::nullopt;
  return declined(target, gpu::Decline::kFormat);
}

}  // namespace

std::optional<std::string> Router::obstacle() {
  const Dispatch dispatch = plan(first_choice(Target::kAutomatic, home()));
  if (is_readable(home()) || is_gpu(dispatch.target)) return std::nullopt;
  std::string where = "they are in GPU memory (" + source_->memory_name() + ") that the CPU cannot read";
  if (home() != Home::kCuda) return where;
  return where + ", and the CUDA sampler is off (" + backends_.fault(Target::kCuda) + ")";
}

bool Router::draws_on_gpu(const Sampler& sampler) {
  return is_gpu(plan(first_choice(sampler.target(), home())).target);
}

Dispatch Router::plan(Target wanted, std::optional<Detour> obstacle) {
  const Dispatch dispatch = settle({wanted});
  return obstacle && dispatch.target == wanted ? divert(*obstacle) : dispatch;
}

// Moves on past every back end that is off.
Dispatch Router::settle(Dispatch dispatch) {
  const Home where = home();
  while (!backends_.is_on(dispatch.target, where == Home::kCuda ? source_->address() : nullptr)) {
    dispatch.detour = Detour{dispatch.target, "off", backends_.fault(dispatch.target)};
    dispatch.target = next_choice(dispatch.target);
  }
  dispatch.copied = is_gpu(dispatch.target) ? !reaches(dispatch.target, where) : !is_readable(where);
  return dispatch;
}

template <typename Work>
bool Router::run_on_gpu(Target target, std::span<const Row> rows, Work work) {
  Gpu& gpu = backends_.gpu(target);
  const bool in_place = reaches(target, home()) && !fetcher_.made(rows);
  if (!in_place) rows = fetch(rows);
  gpu::AwaitModel await_model;
  if (source_ != nullptr && source_->is_being_written()) await_model = [this] { source_->await(); };
  const int64_t waits = gpu.device->waits();
  try {
    work(gpu.sampler, in_place ? rows : gpu.staging.stage(rows), await_model);
    kernel_waits_ += gpu.device->waits() - waits;
    return true;
  } catch (const std::runtime_error& error) {
    backends_.switch_off(target, std::string("it failed: ") + error.what());
    return false;
  }
}

void Router::draw(std::span<const Request> requests) {
  for (const Request& request : requests) {
    request.sampler->check_fit(request.step, request.row);
    const Target target = first_choice(request.sampler->target(), home());
    request.result->dispatch = plan(target, format_obstacle(target, {&request.row, 1}));
  }
  for (const Target target : {Target::kMetal, Target::kCuda}) draw_on_gpu(target, requests);
  for (const Request& request : requests) draw_on_host(request);
}

void Router::draw_on_gpu(Target target, std::span<const Request> requests) {
  batch_.clear();
  rows_.clear();
  for (const Request& request : requests) {
    if (request.result->dispatch.target != target) continue;
    batch_.push_back(&request);
    rows_.push_back(request.row);
  }
  if (batch_.empty()) return;

  const bool ran = run_on_gpu(
      target, rows_,
      [&](gpu::GpuSampler& sampler, std::span<const Row> rows, const gpu::AwaitModel& await_model) {
        jobs_.clear();
        for (size_t index = 0; index < rows.size(); ++index) {
          jobs_.push_back({&batch_[index]->step, rows[index], batch_[index]->result});
        }
        sampler.draw(jobs_, await_model);
      });
  for (size_t index = 0; index < batch_.size(); ++index) {
    const bool is_declined = ran && jobs_[index].decline != gpu::Decline::kNone;
    batch_[index]->result->dispatch =
        is_declined ? divert(declined(target, jobs_[index].decline)) : plan(target);
  }
}

// Draws a row that no GPU has drawn, and has the reference repeat any draw that is to be checked.
void Router::draw_on_host(const Request& request) {
  Draw& result = *request.result;
  const bool is_drawn = is_gpu(result.dispatch.target);
  result.expected.reset();
  if (is_drawn && !request.sampler->checks()) return;

  const Row row = fetch({&request.row, 1}).front();
  if (!is_drawn) backend_for(result.dispatch.target).draw(request.step, row, result);
  if (!request.sampler->checks()) return;
  backend_for(Target::kReference).draw(request.step, row, expected_);
  result.expected = expected_.token;
}

Dispatch Router::reduce(const Canvas& canvas, Target wanted, int32_t threads, std::span<CanvasCell> cells) {
  check_canvas(canvas, cells);
  const Target target = first_choice(wanted, home());
  std::optional<Detour> obstacle = format_obstacle(target, canvas.rows);
  if (is_gpu(target) && fetcher_.made(canvas.rows)) {
    obstacle = Detour{target, "guidance", "guidance mixes the logits of two passes on the CPU"};
  }
  Dispatch dispatch = plan(target, obstacle);

  if (is_gpu(dispatch.target)) {
    const bool ran = run_on_gpu(
        target, canvas.rows,
        [&](gpu::GpuSampler& sampler, std::span<const Row> rows, const gpu::AwaitModel& await_model) {
          Canvas moved = canvas;
          moved.rows = rows;
          sampler.reduce_canvas(moved, cells, await_model);
        });
    if (ran) return dispatch;
    dispatch = plan(target);
  }
  reduce_canvas(on_host(canvas), dispatch.target, threads, cells);
  return dispatch;
}

int32_t Router::check(const Canvas& canvas, int32_t threads, std::span<const CanvasCell> cells) {
  return count_mismatches(on_host(canvas), threads, cells);
}

Canvas Router::on_host(Canvas canvas) {
  canvas.rows = fetch(canvas.rows);
  return canvas;
}

Router& host_router() {
  thread_local Router router;
  return router;
}

}  // namespace gesso::sampler
