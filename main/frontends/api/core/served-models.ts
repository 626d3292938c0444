import { statSync } from 'node:fs';
import type { Alias } from '../../../../contract/api.ts';
import { formatNames } from '../../../../contract/format.ts';
import { loadValue, type LoadOptions } from '../../../../contract/load-options.ts';
import type { Model } from '../../../../contract/models.ts';
import type { Services } from '../../../services/services.ts';
import { ApiError } from '../http/errors.ts';

export interface Naming {
  aliases: Alias[];
  /** The model for a name that matches no other, provided that it can serve the request. */
  fallback?: string;
  /** Overrides how every model is loaded. */
  load?: LoadOptions;
  /** Lies over `load` for the fallback alone. */
  fallbackLoad?: LoadOptions;
}

export interface ServedModel {
  /** What clients call it: its own name, or an alias. */
  id: string;
  name: string;
  /** None for a model on another machine. */
  local: Model | undefined;
  /** Whether it can see, as it loads without a preset. Null if its server does not say. */
  vision: boolean | null;
}

export type Purpose = 'writing' | 'embedding';

/**
 * The names that clients may ask for. A name is only ever looked up: a path or a hub reference in a request
 * opens no file and starts no download.
 */
export class ServedModels {
  readonly #services: Services;
  readonly #naming: () => Naming;

  constructor(services: Services, naming: () => Naming) {
    this.#services = services;
    this.#naming = naming;
  }

  /** The load options that override those of the model with this name. */
  loadFor(name: string): LoadOptions {
    const { load, fallback, fallbackLoad } = this.#naming();
    return { ...load, ...(name === fallback && fallbackLoad) };
  }

  /** The usable models, then the aliases that are names and not patterns. */
  list(): ServedModel[] {
    const own = this.#own().filter(({ local }) => !local?.problem);
    const aliased = this.#naming().aliases.flatMap(({ name, model }) => {
      const target = own.find(({ id }) => isNamed(model, id));
      return target && !name.includes('*') ? [{ ...target, id: name }] : [];
    });
    return [...own.filter(({ id }) => !aliased.some((alias) => isNamed(alias.id, id))), ...aliased];
  }

  /**
   * An alias comes first, then a model's own name, then a pattern, then the fallback. A model that cannot serve the
   * `purpose` answers only to a name of its own, unless no other can.
   */
  find(asked = '', purpose?: Purpose): ServedModel {
    const { aliases, fallback } = this.#naming();
    const own = this.#own();
    // What a remote model can do is not known, and most write.
    const able = own.filter(
      ({ local }) => !purpose || (local?.embeds ?? false) === (purpose === 'embedding'),
    );
    const suited = able.length > 0 ? able : own;
    const suits = (model: string): boolean =>
      suited.some(({ id }) => isNamed(id, model)) ||
      !own.some(({ id, local }) => local && isNamed(id, model));
    const added = suited.filter(({ local }) => !local?.foundIn);
    const only = [suited, added].find((models) => models.length === 1)?.[0];
    const preferred = this.#services.preferences.current.value.model ?? undefined;
    const usual =
      suited.find(({ name }) => name === preferred)?.name ??
      only?.name ??
      (own.some(({ name }) => name === preferred) ? undefined : preferred);
    const patterns = aliases.filter((alias) => matches(canonical(alias.name), canonical(asked)));
    const standIns = [...patterns.map((alias) => alias.model), ...(fallback === undefined ? [] : [fallback])];
    const name =
      aliases.find((alias) => isNamed(alias.name, asked))?.model ??
      own.find(({ id }) => isNamed(id, asked))?.name ??
      standIns.find(suits) ??
      (asked === '' || standIns.length > 0 ? usual : undefined);
    const model = own.find(({ id }) => isNamed(id, name ?? ''));
    if (model) return { ...model, id: asked || model.id };

    const held =
      own.length > 0 ? `Gesso has ${formatNames(own.map(({ id }) => id))}.` : 'Gesso has none yet.';
    const problem = name
      ? `The model "${name}", which stands in for "${asked}", was not found. ${held}`
      : `The model "${asked}" was not found. ${held} An alias makes one answer to another name.`;
    if (asked === '' && !name) throw new ApiError('invalid_request', `model is required. ${held}`, 'model');
    throw new ApiError('model_not_found', problem, 'model');
  }

  #own(): ServedModel[] {
    const { models } = this.#services.library;
    // Another process may have added one.
    models.refresh();
    const remotes = this.#services.remotes.models();
    const visionOption = ({ name, load }: Model): boolean | undefined =>
      this.loadFor(name).vision ?? load?.vision ?? this.#services.preferences.current.value.load.vision;
    return [
      ...models.value.map((local) => ({
        id: local.name,
        name: local.name,
        local,
        vision: local.vision && loadValue({ vision: visionOption(local) }, 'vision'),
      })),
      ...remotes.map(({ name, vision }) => ({ id: name, name, local: undefined, vision })),
    ];
  }
}

export function modifiedAt({ local }: ServedModel): Date {
  return (local && statSync(local.path, { throwIfNoEntry: false })?.mtime) ?? new Date(0);
}

/** Ollama's clients add a tag. */
function canonical(name: string): string {
  return name.toLowerCase().replace(/:latest$/, '');
}

function isNamed(name: string, asked: string): boolean {
  return canonical(name) === canonical(asked);
}

function matches(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined || !name.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = name.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return name.slice(position).endsWith(last);
}
