import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { originSchema, type ApiRequest, type ApiSettings } from '../../contract/api.ts';
import { Button } from '../components/button.tsx';
import { ROWS } from '../components/section.tsx';
import { changeApi, useApiRequests } from '../state/api-server.ts';

const STATES: Record<ApiRequest['state'], { label: string; light: string }> = {
  waiting: { label: 'Waiting', light: 'animate-pulse bg-muted' },
  reading: { label: 'Reading', light: 'animate-pulse bg-accent' },
  writing: { label: 'Writing', light: 'animate-pulse bg-accent' },
  done: { label: 'Done', light: 'bg-healthy' },
  failed: { label: 'Failed', light: 'bg-danger' },
  disconnected: { label: 'Client left', light: 'bg-line-strong' },
};

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

function figuresOf({ promptTokens, completionTokens, startedAt, endedAt }: ApiRequest): string[] {
  const elapsed = endedAt === null ? null : endedAt - startedAt;
  return [
    promptTokens > 0 && `${promptTokens.toLocaleString('en-US')} in`,
    completionTokens > 0 && `${completionTokens.toLocaleString('en-US')} out`,
    elapsed !== null && (elapsed < 1000 ? `${elapsed} ms` : `${(elapsed / 1000).toFixed(1)} s`),
  ].filter((figure) => figure !== false);
}

function RequestRow({ request, origins }: { request: ApiRequest; origins: string[] }): ReactNode {
  const { route, state, model, error, warnings } = request;
  const { label, light } = STATES[state];
  const stranger =
    error?.code === 'origin_not_allowed' ? originSchema.safeParse(request.origin).data : undefined;
  return (
    <li className="flex items-start gap-2.5 select-text">
      <span className={clsx('mt-1.5 size-2 shrink-0 rounded-full', light)} />
      <div className="min-w-0 flex-1">
        <p className="flex gap-2.5">
          <code className="truncate">{route}</code>
          <span className="ml-auto shrink-0 text-xs/5 text-muted tabular-nums">
            {TIME.format(request.startedAt)}
          </span>
        </p>
        <p className="truncate text-muted">
          {[error ? `${label} (${error.status})` : label, model, ...figuresOf(request)]
            .filter(Boolean)
            .join(' · ')}
        </p>
        {error && <p className="wrap-anywhere text-danger">{error.message}</p>}
        {warnings.map((warning) => (
          <p key={warning} className="wrap-anywhere text-warning">
            {warning}
          </p>
        ))}
        {stranger !== undefined && !origins.includes(stranger) && (
          <Button className="mt-2" onClick={() => changeApi({ origins: [...origins, stranger] })}>
            Allow {stranger}
          </Button>
        )}
      </div>
    </li>
  );
}

export function Requests({ settings: { enabled, origins } }: { settings: ApiSettings }): ReactNode {
  const requests = useApiRequests() ?? [];
  if (requests.length === 0) {
    return (
      <p className="rounded-xl border border-dashed border-line-strong p-6 text-center text-muted">
        {enabled
          ? 'Waiting for the first request.'
          : 'Switch the API on, and requests appear here as they come.'}
      </p>
    );
  }
  return (
    <ul aria-label="Requests" tabIndex={0} className={clsx(ROWS, 'max-h-90 overflow-y-auto')}>
      {requests.map((request) => (
        <RequestRow key={request.id} request={request} origins={origins} />
      ))}
    </ul>
  );
}
