import { orderedObject } from '../../../../support/exact-json.ts';
import type { Tool } from '../../../../inference/generation.ts';
import { SchemaDocument } from '../../formats/schema/document.ts';
import { valuesOf, type Schema } from '../../formats/schema/keywords.ts';
import { declared, listedValues, writtenTypes } from '../../formats/schema/types.ts';

const MOST_PLAIN_DEPTH = 4;

/** Tools as the templates of Hugging Face take them. */
export function declarationsOf(tools: readonly Tool[], plainTypes = false): unknown[] {
  return tools.map(({ name, description = '', parameters }) => ({
    type: 'function',
    function: { name, description, parameters: plainTypes ? plain(name, parameters) : parameters },
  }));
}

export function parametersOf({ name, parameters, strict }: Tool): SchemaDocument {
  return new SchemaDocument(parameters, `The schema of the tool ${name}`, strict ? 'strict' : 'lenient');
}

/** What is shown of a schema, with references followed and one type for each value. The grammar has all of it. */
function plain(name: string, parameters: unknown): unknown {
  const document = parametersOf({ name, parameters });
  const show = (schemas: Schema[], depth: number): object => {
    const branches = document.branches(schemas);
    const branch = branches.find((each) => writtenTypes(each).some((type) => type !== 'null')) ?? [];
    const types = writtenTypes(branch);
    const type = depth > 0 && types.includes('string') ? 'string' : (types[0] ?? 'string');
    const keys = depth < MOST_PLAIN_DEPTH ? valuesOf(branch, 'properties').flatMap(Object.keys) : [];
    const items = depth < MOST_PLAIN_DEPTH ? valuesOf(branch, 'items').flat().slice(0, 1) : [];
    const values = listedValues(branch)?.filter((value) => value !== null);
    const [description] = valuesOf(branch, 'description');
    return {
      type,
      ...(description && { description }),
      ...(values && { enum: values }),
      ...(branches.some((each) => writtenTypes(each).includes('null')) && { nullable: true }),
      ...(items.length > 0 && { items: show(items, depth + 1) }),
      ...(type === 'object' && {
        properties: orderedObject(keys.map((key) => [key, show(declared(branch, key), depth + 1)])),
        required: valuesOf(branch, 'required').flat(),
      }),
    };
  };
  return show([document.root], 0);
}
