import { messageOf } from '../../../support/errors.ts';
import { RequestError } from '../../../inference/request-error.ts';

/** For work that can only fail because of what the request asks. */
export function refusing<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof RequestError ? error : new RequestError('invalid', messageOf(error));
  }
}
