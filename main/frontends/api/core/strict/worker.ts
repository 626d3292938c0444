// Posts what is wrong with the first of the claims that does not hold, if any does not.
import { parentPort, workerData } from 'node:worker_threads';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { Decimal } from 'decimal.js';
import { messageOf } from '../../../../support/errors.ts';
import type { Claim } from './check.ts';

const OPTIONS = { strict: false, logger: false, ownProperties: true } as const;

/** A tuple is written in one way up to draft 2019-09 and in another since, whichever draft a schema names. */
function ajvFor(schema: object): Ajv2019 | Ajv2020 {
  const latest = new Ajv2020(OPTIONS);
  const ajv = latest.validateSchema(schema) ? latest : new Ajv2019(OPTIONS);
  addFormats.default(ajv);
  // Ajv refuses draft 4's `id`, and divides doubles, so that 0.3 is no multiple of 0.1.
  ajv.removeKeyword('id').removeKeyword('multipleOf');
  const validate = (step: number, value: number): boolean => Decimal.mod(value, step).isZero();
  ajv.addKeyword({ keyword: 'multipleOf', type: 'number', validate });
  return ajv;
}

function faultOf({ title, json, schema: given }: Claim): string | undefined {
  try {
    const schema = {
      ...(JSON.parse(given) as object),
      $schema: undefined,
    };
    const validate = ajvFor(schema).compile(schema);
    // After the errors of a union's options comes that of the union.
    const error = validate(JSON.parse(json)) ? undefined : validate.errors?.at(-1);
    return (
      error &&
      `${title} breaks ${error.keyword} at ${error.schemaPath}: ${error.instancePath || 'it'} ${error.message}`
    );
  } catch (error) {
    return `${title} could not be checked: ${messageOf(error)}`;
  }
}

parentPort?.postMessage((workerData as Claim[]).values().map(faultOf).find(Boolean));
