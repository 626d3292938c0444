#pragma once

#include <napi.h>

#include "llama/tokenizer.h"

namespace gesso::binding {

// Adds `Tokenizer` and `formatBuiltIn`, as main/engine/process/addon/llama.ts declares them.
void export_tokenizer(Napi::Env env, Napi::Object exports);

Napi::Value to_js(Napi::Env env, const llama::VocabularyTables& tables);

}  // namespace gesso::binding
