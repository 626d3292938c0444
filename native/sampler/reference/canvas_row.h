#pragma once

#include "sampler/core/canvas.h"
#include "sampler/core/row.h"

namespace gesso::sampler::reference {

// One row of a canvas in scalar passes, all but drawn_probability. The temperature is above 0.
CanvasCell reduce_row(const Canvas& canvas, Row row, double temperature, double uniform);

}  // namespace gesso::sampler::reference
