import { existsSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { adaptersSchema, parseScale, type Adapter } from '../../../contract/adapters.ts';
import {
  BOTH_CACHE_TYPES,
  LOAD_OPTION_NAMES,
  LOAD_OPTIONS,
  loadOptionsSchema,
  parseLoadOption,
  type LoadOption,
  type LoadOptions,
} from '../../../contract/load-options.ts';
import { messageOf } from '../../support/errors.ts';
import { expandPath, unquote } from '../../support/paths.ts';
import { readTextFile } from './input.ts';

/** Gives `command` the flags that say how to load a model. */
export function addLoadFlags(command: Command): void {
  for (const option of [...Object.values(LOAD_OPTIONS), BOTH_CACHE_TYPES].flatMap(flagsFor))
    command.addOption(option.helpGroup('Loading (by default, chosen to fit):'));
}

/** The load options among a command's flags. One that was not given is absent, so it overrides nothing. */
export function loadOptionsFromFlags(flags: object): LoadOptions {
  const valueOf = ({ flag, schema }: LoadOption): unknown => {
    const value: unknown = flag === null ? undefined : Reflect.get(flags, new Option(flag).attributeName());
    return schema.type === 'array' && value === false ? [] : value;
  };
  const both = valueOf(BOTH_CACHE_TYPES);
  const given = [
    ...Object.entries({ cacheTypeK: both, cacheTypeV: both }),
    ...LOAD_OPTION_NAMES.map((name) => [name, valueOf(LOAD_OPTIONS[name])] as const),
  ];
  return loadOptionsSchema.parse(Object.fromEntries(given.filter(([, value]) => value !== undefined)));
}

function flagsFor(row: LoadOption): Option[] {
  const { schema, flag, help, fallback } = row;
  if (flag === null) return [];
  const option = new Option(flag, fallback === undefined ? help : `${help} (default: ${fallback})`);
  if (schema.type === 'boolean') return [option, new Option(`--no-${flag.slice(2)}`, 'Turns that off.')];
  if (schema.type === 'array') {
    option.description += ' May be repeated.';
    return [option.argParser(withAdapter), new Option(`--no-${option.name()}`, 'Uses none.')];
  }
  if (schema.type === 'enum') return [option.choices(schema.options.map(String))];
  return [option.argParser((text) => (flag.endsWith('<file>') ? contentOf(row, text) : valueIn(row, text)))];
}

function valueIn(row: LoadOption, text: string): unknown {
  const { data, error } = parseLoadOption(row, text);
  if (error) throw new InvalidArgumentError(text === '' ? 'It is empty.' : `It ${error.issues[0]?.message}.`);
  return data;
}

function withAdapter(text: string, earlier: Adapter[] | false | undefined): Adapter[] {
  const { data, error } = adaptersSchema.safeParse([
    ...(Array.isArray(earlier) ? earlier : []),
    adapterIn(text),
  ]);
  if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
  return data;
}

/** A path may have colons of its own, so what exists decides. The path is made absolute, as it may be saved. */
function adapterIn(argument: string): Adapter {
  const text = unquote(argument);
  if (text === '') throw new InvalidArgumentError('It is empty.');
  if (existsSync(expandPath(text))) return { path: expandPath(text), scale: 1 };
  const [, start = text, scaleText = ''] = /^(.+):([^:/\\]*)$/s.exec(text) ?? [];
  const path = expandPath(unquote(start));
  if (!existsSync(path)) throw new InvalidArgumentError(`There is no file or folder at ${path}.`);
  const { data: scale, error } = parseScale(scaleText);
  if (error) throw new InvalidArgumentError(`Its scale ${error.issues[0]?.message}.`);
  return { path, scale };
}

function contentOf({ schema, label }: LoadOption, path: string): string {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    throw new InvalidArgumentError(`It cannot be read: ${messageOf(error)}`);
  }
  if (schema.safeParse(text).success) return text;
  throw new InvalidArgumentError(
    text === '' ? 'It is empty.' : `It is far longer than any ${label.toLowerCase()}.`,
  );
}
