export type RequestErrorCode = 'invalid' | 'context-overflow' | 'busy';

/** A request that the engine refused, as opposed to one that it failed at. */
export class RequestError extends Error {
  readonly code: RequestErrorCode;

  constructor(code: RequestErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}
