// The parts of libmtmd that need nothing of ours: each encoder's graph, and sound, which the rest refers to.
#include "projector/imports.h"

// These come after the macros of imports.h.
#include <all-models.h>

#include <mtmd-audio.cpp>  // NOLINT(bugprone-suspicious-include)
