#include "llama/tokenizer.h"

#include <algorithm>
#include <stdexcept>

namespace gesso::llama {
namespace {

// llama.cpp takes C strings, which end at a NUL. No UTF-8 holds this byte, so it can stand in for one.
constexpr char kNulStandIn = '\xff';

}  // namespace

Tokenizer::Tokenizer(const std::string& path) : model_(path, {.vocabulary_only = true, .on_progress = {}}) {
  if (api().llama_vocab_type(model_.vocab()) == LLAMA_VOCAB_TYPE_NONE) {
    throw std::runtime_error("the file has no vocabulary");
  }
}

VocabularyTables tables_of(const Model& model) {
  const llama_vocab* vocab = model.vocab();
  VocabularyTables tables;
  tables.bos = api().llama_vocab_bos(vocab);
  tables.eos = api().llama_vocab_eos(vocab);
  tables.prefix = api().llama_vocab_fim_pre(vocab);
  tables.suffix = api().llama_vocab_fim_suf(vocab);
  tables.middle = api().llama_vocab_fim_mid(vocab);
  tables.adds_bos = api().llama_vocab_get_add_bos(vocab);
  int32_t suppressed_count = 0;
  const llama_token* suppressed = api().llama_vocab_get_suppress_tokens(vocab, &suppressed_count);
  tables.suppressed_tokens.assign(suppressed, suppressed + suppressed_count);
  tables.offsets.push_back(0);
  for (int32_t token = 0, size = model.vocabulary_size(); token < size; ++token) {
    const std::vector<uint8_t> piece = model.piece(token, /*spell_control=*/true);
    tables.bytes.insert(tables.bytes.end(), piece.begin(), piece.end());
    tables.offsets.push_back(static_cast<int32_t>(tables.bytes.size()));
    tables.attributes.push_back(api().llama_vocab_get_attr(vocab, token));
    if (api().llama_vocab_is_eog(vocab, token)) tables.end_tokens.push_back(token);
  }
  return tables;
}

std::optional<std::string> Tokenizer::chat_template() const {
  const char* source = api().llama_model_chat_template(model_.get(), nullptr);
  if (source == nullptr) return std::nullopt;
  return source;
}

std::optional<std::string> format_built_in(const std::string& chat_template,
                                           std::vector<ChatMessage> messages, bool open_reply) {
  std::vector<llama_chat_message> chat;
  chat.reserve(messages.size());
  for (ChatMessage& message : messages) {
    std::ranges::replace(message.content, '\0', kNulStandIn);
    chat.push_back({message.role.c_str(), message.content.c_str()});
  }
  const auto format = [&](char* text, int32_t capacity) {
    return api().llama_chat_apply_template(chat_template.c_str(), chat.data(), chat.size(), open_reply, text,
                                           capacity);
  };
  const int32_t size = format(nullptr, 0);
  if (size < 0) return std::nullopt;
  std::string text(size, '\0');
  format(text.data(), size);
  std::ranges::replace(text, kNulStandIn, '\0');
  return text;
}

}  // namespace gesso::llama
