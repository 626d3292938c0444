import { randomUUID } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { z } from 'zod';
import type { ApiRequest } from '../../../../contract/api.ts';
import type { Services } from '../../../services/services.ts';
import { readJson } from '../http/body.ts';
import { asApiError, shortened, type ApiError } from '../http/errors.ts';
import { parseBody } from '../http/fields.ts';
import { Pace } from '../http/pace.ts';
import type { Traffic } from './traffic.ts';
import type { ServedModels } from './served-models.ts';

const MAX_NAMED_FIELDS = 20;
const MAX_NAME_LENGTH = 80;
const MAX_WARNINGS = 32;

/** What every request to one server shares. */
export interface Backing {
  services: Services;
  models: ServedModels;
  traffic: Traffic;
}

export interface ApiEnv {
  Bindings: HttpBindings;
  Variables: { exchange: Exchange };
}

export function newId(prefix: string): string {
  return prefix + randomUUID().replaceAll('-', '');
}

export function seconds(milliseconds = Date.now()): number {
  return Math.floor(milliseconds / 1000);
}

/** One request, from its first byte until its answer has left or its client has. */
export class Exchange {
  readonly id = newId('req_');
  readonly pace = new Pace();
  readonly services: Services;
  readonly models: ServedModels;
  readonly connection: HttpBindings;
  readonly record: ApiRequest;
  /** Aborts when nothing more can reach the client. */
  readonly signal: AbortSignal;

  constructor({ services, models, traffic }: Backing, connection: HttpBindings, route: string) {
    const { incoming, outgoing } = connection;
    const closed = new AbortController();
    this.services = services;
    this.models = models;
    this.connection = connection;
    this.record = traffic.begin(route, incoming.headers.origin ?? null);
    this.signal = closed.signal;
    const end = (): void => {
      outgoing.off('close', end);
      socket.off('close', end);
      if (closed.signal.aborted) return;
      closed.abort();
      traffic.end(this.record, outgoing.writableFinished);
    };
    outgoing.on('close', end);
    // An answer that waits behind another on its connection is not told when that closes.
    const socket = incoming.socket.on('close', end);
  }

  /** The body's fields. Those that `schema` does not know are named in a warning. */
  async read<T>(schema: z.ZodType<T>): Promise<T> {
    const body = await readJson(this.connection.incoming, this.pace);
    const { fields, unused } = await parseBody(schema, body, this.pace);
    this.leaveUnused(unused);
    await this.pace.rest();
    return fields;
  }

  leaveUnused(names: string[], reason = 'Gesso does not support them'): void {
    if (names.length === 0) return;
    const named = names.slice(0, MAX_NAMED_FIELDS).map((name) => name.slice(0, MAX_NAME_LENGTH));
    const more = names.length > named.length ? ` and ${names.length - named.length} more` : '';
    this.warn(`Left unused, as ${reason}: ${named.join(', ')}${more}.`);
  }

  warn(message: string): void {
    const { warnings } = this.record;
    const warning =
      warnings.length < MAX_WARNINGS ? shortened(message) : 'There are more warnings than these.';
    if (!warnings.includes(shortened(message)) && !warnings.includes(warning))
      this.record.warnings = [...warnings, warning];
  }

  /** For the end of an answer, in every protocol. */
  get warnings(): { warnings?: string[] } {
    const { warnings } = this.record;
    return warnings.length > 0 ? { warnings } : {};
  }

  fail(cause: unknown): ApiError {
    const error = asApiError(cause);
    const { status, code, message } = error;
    if (!this.signal.aborted) this.record.error = { status, code, message };
    return error;
  }
}
