#pragma once

#include <cstdint>
#include <span>

#include "sampler/core/backend.h"
#include "sampler/core/canvas.h"

// The back ends that run on the host: the reference, and the tuned path on each instruction set.
namespace gesso::sampler {

// This thread's back end for a target that runs on the host. Throws if this computer lacks it.
Backend& backend_for(Target target);

// Fills one cell for each row, in one pass over its logits and a second over the few that matter. A row is
// never split, so the result is the same for any number of threads. Throws as check_canvas() does.
void reduce_canvas(const Canvas& canvas, Target target, int32_t threads, std::span<CanvasCell> cells);

// How many cells differ from the reference's by more than rounding. The host can read the canvas's rows.
int32_t count_mismatches(const Canvas& canvas, int32_t threads, std::span<const CanvasCell> cells);

}  // namespace gesso::sampler
