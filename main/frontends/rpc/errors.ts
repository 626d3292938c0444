import { ORPCError, ValidationError } from '@orpc/server';
import { messageOf } from '../../support/errors.ts';

type Issue = ValidationError['issues'][number];

/** Wraps every call. oRPC hides an ordinary error's words, as a public server should; ours are for the user. */
export async function showErrors({ next }: { next: () => Promise<unknown> }): Promise<unknown> {
  try {
    const output = await next();
    return isStream(output) ? showStreamErrors(output) : output;
  } catch (error) {
    throw showable(error);
  }
}

function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

function showable(error: unknown): Error {
  if (!(error instanceof ORPCError)) {
    return new ORPCError('INTERNAL_SERVER_ERROR', { message: messageOf(error), cause: error });
  }
  if (!(error.cause instanceof ValidationError)) return error;
  const issues = error.cause.issues.map(describe).join('; ');
  if (error.code === 'BAD_REQUEST') return new ORPCError('BAD_REQUEST', { message: issues, cause: error });
  return new ORPCError('INTERNAL_SERVER_ERROR', { message: `${error.message}: ${issues}`, cause: error });
}

/** The same for an error in the middle of a stream, long after its call has returned. */
async function* showStreamErrors<T>(stream: AsyncIterable<T>): AsyncGenerator<T, void> {
  try {
    yield* stream;
  } catch (error) {
    throw showable(error);
  }
}

/** Our own schemas end a sentence that starts with the field ("must be ..."); zod's messages stand alone. */
function describe({ path = [], message }: Issue): string {
  const field = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  if (field === '') return message;
  return message.startsWith('must ') ? `${field} ${message}` : `${field}: ${message}`;
}
