export interface Target {
  address: string;
  model: string;
  key: string | null;
}

export interface Snippet {
  label: string;
  language: string;
  /** What follows the address in this client's base URL. */
  path: string;
  write: (target: Target) => string;
}

const MESSAGES = 'messages=[{"role": "user", "content": "Hello!"}]';

/** A remote engine names its own models, and a name must not become a command in the user's shell. */
function inSingleQuotes(text: string): string {
  return text.replaceAll("'", String.raw`'\''`);
}

export const SNIPPETS: [Snippet, ...Snippet[]] = [
  {
    label: 'OpenAI',
    language: 'python',
    path: '/v1',
    write: ({ address, model, key }) =>
      [
        'from openai import OpenAI\n',
        `client = OpenAI(base_url="${address}/v1", api_key=${JSON.stringify(key ?? 'none')})`,
        `reply = client.chat.completions.create(\n    model=${JSON.stringify(model)},\n    ${MESSAGES},\n)`,
        'print(reply.choices[0].message.content)',
      ].join('\n'),
  },
  {
    label: 'Anthropic',
    language: 'python',
    path: '',
    write: ({ address, model, key }) =>
      [
        'from anthropic import Anthropic\n',
        `client = Anthropic(base_url="${address}", api_key=${JSON.stringify(key ?? 'none')})`,
        `reply = client.messages.create(\n    model=${JSON.stringify(model)},\n    max_tokens=1024,\n    ${MESSAGES},\n)`,
        'print(reply.content[-1].text)',
      ].join('\n'),
  },
  {
    label: 'Ollama',
    language: 'python',
    path: '',
    write: ({ address, model, key }) =>
      [
        'from ollama import Client\n',
        `client = Client(host="${address}"${key === null ? '' : `, headers={"x-api-key": ${JSON.stringify(key)}}`})`,
        `reply = client.chat(\n    model=${JSON.stringify(model)},\n    ${MESSAGES},\n)`,
        'print(reply.message.content)',
      ].join('\n'),
  },
  {
    label: 'curl',
    language: 'shell',
    path: '/v1',
    write: ({ address, model, key }) =>
      [
        `curl ${address}/v1/chat/completions`,
        ...(key === null ? [] : [`-H 'Authorization: Bearer ${inSingleQuotes(key)}'`]),
        '-H "Content-Type: application/json"',
        `-d '{\n    "model": ${inSingleQuotes(JSON.stringify(model))},\n    "messages": [{"role": "user", "content": "Hello!"}]\n  }'`,
      ].join(' \\\n  '),
  },
];
