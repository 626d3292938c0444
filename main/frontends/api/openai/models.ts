import { seconds } from '../core/exchange.ts';
import { modifiedAt, type ServedModel } from '../core/served-models.ts';

export function openAiModel(model: ServedModel): object {
  return { id: model.id, object: 'model', created: seconds(modifiedAt(model).getTime()), owned_by: 'gesso' };
}

export function openAiModelList(models: ServedModel[]): object {
  return { object: 'list', data: models.map(openAiModel) };
}
