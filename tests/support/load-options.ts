import { LOAD_OPTION_NAMES, LOAD_OPTIONS, type LoadOption } from '../../contract/load-options.ts';
import { randomAdapter } from './adapter.ts';
import { roomyModel } from './services.ts';

const adapter = await randomAdapter(await roomyModel());

function candidatesFor({ schema }: LoadOption) {
  if (schema.type === 'boolean') return [true, false];
  if (schema.type === 'array') return [[{ path: adapter, scale: 0.5 }]];
  if (schema.type === 'enum') return schema.options;
  return schema.type === 'number' ? [2, 512, schema.minValue] : ['compact', '3,1'];
}

/** Each row of the table, with a valid value that is not its fallback. */
export const LOAD_ROWS = LOAD_OPTION_NAMES.map((name) => {
  const row = LOAD_OPTIONS[name];
  const value = candidatesFor(row).find(
    (each) => each !== row.fallback && row.schema.safeParse(each).success,
  );
  if (value === undefined) throw new Error(`Give candidatesFor a value that suits ${name}.`);
  return { ...row, name, value };
});
