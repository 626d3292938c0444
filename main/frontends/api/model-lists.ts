// `/v1/models`, which OpenAI's and Anthropic's clients both ask for, each in its own spelling.
import { seconds } from './core/exchange.ts';
import { modifiedAt, type ServedModel } from './core/served-models.ts';

/** OpenAI lists no capabilities. `architecture` is where OpenRouter and llama-server put them, and clients look. */
export function openAiModel(model: ServedModel): object {
  const { id, local, vision } = model;
  const architecture = {
    input_modalities: vision ? ['text', 'image'] : ['text'],
    output_modalities: [local?.embeds ? 'embeddings' : 'text'],
  };
  const created = seconds(modifiedAt(model).getTime());
  return { id, object: 'model', created, owned_by: 'gesso', ...(vision !== null && { architecture }) };
}

export function openAiModelList(models: ServedModel[]): object {
  return { object: 'list', data: models.map(openAiModel) };
}

export function anthropicModel(model: ServedModel): object {
  return {
    type: 'model',
    id: model.id,
    display_name: model.id,
    created_at: modifiedAt(model).toISOString(),
    max_input_tokens: model.local?.trainedContextLength ?? null,
    max_tokens: null,
    capabilities: model.vision === null || model.local?.embeds ? null : anthropicCapabilities(model.vision),
    lifecycle: 'active',
  };
}

/** What a request may ask for. Typed clients expect every field. */
function anthropicCapabilities(vision: boolean): object {
  const [yes, no] = [{ supported: true }, { supported: false }];
  return {
    image_input: { supported: vision },
    pdf_input: no,
    structured_outputs: yes,
    thinking: { ...yes, types: { adaptive: yes, between_tools: yes, disabled: yes, enabled: yes } },
    effort: { ...yes, low: yes, medium: yes, high: yes, xhigh: yes, max: yes },
    async_tools: no,
    batch: no,
    citations: no,
    code_execution: no,
    server_tools: { ...no, code_execution: no, web_search: no },
    context_management: {
      ...no,
      clear_thinking_20251015: no,
      clear_tool_uses_20250919: no,
      compact_20260112: no,
    },
  };
}

export function anthropicModelList(models: ServedModel[]): object {
  return {
    data: models.map(anthropicModel),
    has_more: false,
    first_id: models[0]?.id ?? null,
    last_id: models.at(-1)?.id ?? null,
  };
}
