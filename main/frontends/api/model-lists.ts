// `/v1/models`, which OpenAI's and Anthropic's clients both ask for, each in its own spelling.
import { seconds } from './core/exchange.ts';
import { modifiedAt, type ServedModel } from './core/served-models.ts';

export function openAiModel(model: ServedModel): object {
  return { id: model.id, object: 'model', created: seconds(modifiedAt(model).getTime()), owned_by: 'gesso' };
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
    capabilities: null,
    lifecycle: 'active',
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
