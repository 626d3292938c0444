import { setTimeout as sleep } from 'node:timers/promises';
import { Hono, type Context } from 'hono';
import { cors } from 'hono/cors';
import { countTokens, messages } from './anthropic/messages.ts';
import { Exchange, type ApiEnv, type Backing } from './core/exchange.ts';
import { whole } from './core/streams.ts';
import { checkHost, checkKey, checkOrigin, holdsKey, type Access } from './http/access.ts';
import { anthropicError, anthropicStatus, ApiError, ollamaError, openAiError } from './http/errors.ts';
import { anthropicModel, anthropicModelList, openAiModel, openAiModelList } from './model-lists.ts';
import { chat } from './ollama/chat.ts';
import { embedText, embedTexts } from './ollama/embed.ts';
import { generate } from './ollama/generate.ts';
import { OLLAMA_VERSION, running, show, tags } from './ollama/models.ts';
import { chatCompletions } from './openai/chat.ts';
import { completions } from './openai/completions.ts';
import { embeddings } from './openai/embeddings.ts';
import { responses } from './openai/responses/responses.ts';
import { ResponseStore } from './openai/responses/store.ts';

const MAX_PATH_SHOWN = 100;
/** A model counts its slots between two steps, and a step can be long. A probe is answered without them. */
const HEALTH_PATIENCE_MS = 2000;

/** Every route of the API, behind its guards. `access` is read afresh for each request. */
export function createRoutes(backing: Backing, access: () => Access): Hono<ApiEnv> {
  const { models, services } = backing;
  const app = new Hono<ApiEnv>();
  const store = new ResponseStore();
  const post = (path: string, answer: (exchange: Exchange) => Promise<Response>): void => {
    app.post(path, (c) => answer(c.var.exchange));
  };

  app.use(async (c, next) => {
    const route = `${c.req.method} ${encodeURI(c.req.path).slice(0, MAX_PATH_SHOWN)}`;
    const exchange = new Exchange(backing, c.env, route);
    c.set('exchange', exchange);
    c.env.outgoing.setHeader(protocolOf(c) === 'anthropic' ? 'Request-Id' : 'X-Request-Id', exchange.id);
    checkHost(c.env.incoming.headers, access());
    checkOrigin(c.env.incoming.headers, access());
    await next();
  });
  // A browser sends no key when it asks what a page may do, so this comes first.
  app.use(cors({ origin: (origin) => origin }));
  app.get('/health', async (c) => {
    if (!holdsKey(c.env.incoming.headers, access())) return c.json({ status: 'ok' });
    const late = sleep(HEALTH_PATIENCE_MS, undefined, { ref: false });
    return c.json({ status: 'ok', models: await Promise.race([services.engine.slots(), late]) });
  });
  app.use(async (c, next) => {
    checkKey(c.env.incoming.headers, access());
    await next();
  });

  app.get('/', (c) => c.text('Gesso is running'));
  app.get('/v1/models', (c) =>
    c.json((protocolOf(c) === 'anthropic' ? anthropicModelList : openAiModelList)(models.list())),
  );
  app.get('/v1/models/:name{.+}', (c) =>
    c.json((protocolOf(c) === 'anthropic' ? anthropicModel : openAiModel)(models.find(c.req.param('name')))),
  );

  post('/v1/chat/completions', chatCompletions);
  post('/v1/completions', completions);
  post('/v1/embeddings', embeddings);
  post('/v1/responses', (exchange) => responses(exchange, store));
  app.get('/v1/responses/:id', (c) => whole(c.var.exchange, store.get(c.req.param('id')).response));
  app.delete('/v1/responses/:id', (c) => {
    store.delete(c.req.param('id'));
    return c.json({ id: c.req.param('id'), object: 'response', deleted: true });
  });

  post('/v1/messages', messages);
  post('/v1/messages/count_tokens', countTokens);

  post('/api/chat', chat);
  post('/api/generate', generate);
  post('/api/embed', embedTexts);
  post('/api/embeddings', embedText);
  post('/api/show', show);
  app.get('/api/tags', (c) => c.json(tags(c.var.exchange)));
  app.get('/api/ps', (c) => c.json(running(c.var.exchange)));
  app.get('/api/version', (c) => c.json(OLLAMA_VERSION));

  app.notFound((c) => refuse(noRoute(c, app.routes), c));
  app.onError(refuse);
  return app;
}

/** OpenAI and Anthropic share `/v1/models`, and only Anthropic's clients send a version. */
function protocolOf({ req }: Context<ApiEnv>): 'openai' | 'anthropic' | 'ollama' {
  if (req.path.startsWith('/api/')) return 'ollama';
  return req.path.startsWith('/v1/messages') || req.header('anthropic-version') ? 'anthropic' : 'openai';
}

/** The usual cause is a base address with one `/v1` too many or too few. */
function noRoute({ req }: Context<ApiEnv>, routes: { method: string; path: string }[]): ApiError {
  const bare = (path: string): string => path.replace(/^(\/v1)+|\/$/g, '');
  const meant = routes.find(({ path }) => bare(path) === bare(req.path));
  const hint = meant ? ` It has ${meant.method} ${meant.path}.` : '';
  return new ApiError('not_found', `Gesso has no route ${req.method} ${req.path}.${hint}`);
}

function refuse(cause: unknown, c: Context<ApiEnv>): Response {
  const { exchange } = c.var;
  const error = exchange.fail(cause);
  const protocol = protocolOf(c);
  const headers = new Headers(error.code === 'overloaded' ? { 'Retry-After': '1' } : {});
  if (protocol === 'anthropic') {
    return Response.json(anthropicError(error, exchange.id), { status: anthropicStatus(error), headers });
  }
  return Response.json((protocol === 'ollama' ? ollamaError : openAiError)(error), {
    status: error.status,
    headers,
  });
}
