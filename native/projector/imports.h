#pragma once

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>
#include <gguf.h>
#include <llama.h>
// Written by scripts/native/mtmd.ts: GESSO_IMPORTS lists the functions of these headers that libmtmd calls.
#include <import-list.h>

// As in the main addon, nothing is linked, so one build serves every back end. libmtmd's source is compiled
// as it is, after macros that turn each of its calls into one through this table.
namespace gesso::projector {

struct Imports {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define GESSO_DECLARE(name) decltype(&::name) name;
  GESSO_IMPORTS(GESSO_DECLARE)
#undef GESSO_DECLARE
};

extern Imports imports;

}  // namespace gesso::projector

#include <import-macros.h>
