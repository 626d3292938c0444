import { RequestError } from '../../../inference/request-error.ts';
import { messageOf } from '../../../support/errors.ts';

const STATUS = {
  invalid_request: 400,
  context_length_exceeded: 400,
  invalid_api_key: 401,
  host_not_allowed: 403,
  origin_not_allowed: 403,
  not_found: 404,
  model_not_found: 404,
  request_too_large: 413,
  server_error: 500,
  overloaded: 503,
} as const;

export type ErrorCode = keyof typeof STATUS;

const ENGINE_CODES = {
  invalid: 'invalid_request',
  'context-overflow': 'context_length_exceeded',
  busy: 'overloaded',
} as const;

const MOST_CHARACTERS = 2500;

/** An error or a warning may quote any part of a request. What to do about it comes last, so the middle is cut. */
export function shortened(message: string): string {
  if (message.length <= MOST_CHARACTERS) return message;
  return `${message.slice(0, MOST_CHARACTERS / 5)}…${message.slice(-MOST_CHARACTERS / 5)}`.toWellFormed();
}

/** Why a request failed, before any protocol has given it a shape. */
export class ApiError extends Error {
  readonly code: ErrorCode;
  /** The field at fault. */
  readonly param: string | null;

  constructor(code: ErrorCode, message: string, param: string | null = null) {
    super(shortened(message));
    this.code = code;
    this.param = param && shortened(param);
  }

  get status(): number {
    return STATUS[this.code];
  }
}

/** `problem` ends a sentence that begins with the field's name. */
export function invalid(field: string, problem: string): ApiError {
  return new ApiError('invalid_request', `${field} ${problem}.`, field);
}

/** Runs `check`, and blames the field for whatever it throws. */
export function refusing<T>(field: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw new ApiError('invalid_request', messageOf(error), field);
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const code = error instanceof RequestError ? ENGINE_CODES[error.code] : 'server_error';
  return new ApiError(code, messageOf(error));
}
