// The sampling kernels, in what Metal and CUDA have in common: C++14 with no lambdas and no doubles. A
// prelude comes first. Run `npm run kernels` after any change in this folder. docs/internals/gpu-kernels.md
// gives the design.

#include "sampler/gpu/kernels/records.h"

#include "sampler/gpu/kernels/group.h"

#include "sampler/gpu/kernels/run.h"

#include "sampler/gpu/kernels/summary.h"

#include "sampler/gpu/kernels/race.h"

#include "sampler/gpu/kernels/task.h"

#include "sampler/gpu/kernels/scan.h"

#include "sampler/gpu/kernels/sift.h"

#include "sampler/gpu/kernels/settle.h"

#include "sampler/gpu/kernels/canvas.h"

KERNEL(scan_rows)
KERNEL(bin_rows)
KERNEL(sift_rows)
KERNEL(settle_rows)
KERNEL(scan_canvas)
KERNEL(settle_canvas)
