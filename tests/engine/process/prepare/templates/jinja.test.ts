import { describe, expect, test } from 'vitest';
import { compileJinja } from '../../../../../main/engine/chat-template/jinja/template.ts';
import { parseExact } from '../../../../../main/support/exact-json.ts';
import { useJinja2 } from './support.ts';

const VARIABLES = parseExact(String.raw`{
  "text": " \n a😀 It's \"B\"\\\t\u0007\u00a0\ufeff\u001c", "words": "b,A,,c,a", "empty": [],
  "data": {"z": 1.0, "10": [null, true, {}], "2": 1234567890123456789, "items": "é", "__proto__": 0},
  "rows": [{"n": 2, "k": {"v": "x"}}, {"n": 1, "k": {"v": "Y"}, "on": true}, {"n": 2, "k": {}}]
}`) as Record<string, unknown>;

/** What templates other than the samples may use. */
const SOURCES = [
  ...String.raw`
    [none, true, 1.0, 7 / 2, 6 / 2, 7 // 2, -7 % 3, 2 ** 3, 1 + 1.0, -data.z, missing, text, data]
    none ~ true ~ missing ~ [1] ~ 1.5 ~ data['2']
    [text | length, text[4], text[-1], text[99], text[3:6], text[::-2], text[-3:], rows[1:][::-1], empty[5:1]]
    [text | trim, text.strip(' \n'), text.lstrip(), text.rstrip('\x1c'), text.split(), text.split(none, 1)]
    [words.split(','), words.split(',', 2), words.replace(',', '', 2), 'ab'.replace('', '-'), words.count(',')]
    [words | title, words.capitalize(), words | upper, text.find('I'), words.endswith(('x', 'a')), '-'.join(data)]
    ['{}{{}}{}'.format(1, none), '{1}{0}{a}'.format(1, 2, a=3), '%s%% %d' % ('a', 2), '%s' | format([1])]
    ['ab' * 2, 2 * [1], 'a' < 'b', [1] == [1], data == data, 1 == '1', 1 == 1.0, 0 == false, none == missing]
    ['z' in data, 1 in [1.0], 'a' in missing, [1] in [[1]], missing in [1], 'x' not in words]
    [data | tojson, data | tojson(indent=2), text | tojson(true), data | tojson(sort_keys=true, separators=(',', ':'))]
    [data.items is callable, data['items'], data.get('q'), data.get('q', 1), data.constructor, data['__proto__']]
    [data.keys() | list, data.values() | list | first, {1: 'a'}[1], dict(a=1), missing | items | list]
    [rows | selectattr('on') | list, rows | rejectattr('n', 'equalto', 2) | list, rows | selectattr('n', 'in', [1]) | list]
    [rows | map(attribute='k.v', default='-') | join(','), rows | join('', 'n'), [0, 1, 2] | select | list, [1, 2] | reject('odd') | list]
    [words.split(',') | sort, words.split(',') | unique | list, words.split(',') | map('upper') | list]
    [rows | sort(attribute='n', reverse=true), {'b': 1, 'A': 2} | dictsort | map('list') | list, [3, 1] | min, [3, 1] | max, words | reverse]
    ['3.9' | int, 'x' | int(7), '' | float, -2 | abs, true | int, none | string, none | trim, missing | length]
    [missing | default('a'), none | default('a'), '' | d('a', true), 'a\n\nb\n' | indent(2), 'a\n\nb' | indent('>', true, true)]
    [missing is iterable, data is iterable, none is iterable, data is sequence, true is number, true is integer]
    [data.z is float, data['2'] is integer, data['2'] is mapping, 'a1' is lower, '1' is upper, 3 is odd]
    ('<' | safe + '<&">') ~ '&'
    [range(3) | list, range(5, 0, -2) | list, strftime_now('%d %b %Y|%B %-d, %y|%A %a|%m %H:%M:%S %%')]`
    .trim()
    .split('\n')
    .map((expression) => `{{ ${expression} }}`),
  '{% set a = 0 %}{% for n in [1, 2] %}{{ a }}{% set a = n %}{% endfor %}{{ a }}',
  '{% for n in range(5) %}{{ n }}{% if n == 1 %}{% continue %}{% elif n == 3 %}{% break %}{% endif %},{% endfor %}',
  '{% for n in missing %}{% else %}none{% endfor %}{% for c in "a😀" %}{{ c }}.{% endfor %}',
  '{% for k, v in data.items() if v %}{{ [loop.index, loop.revindex0, loop.last, loop.previtem is defined, k] }}{% endfor %}',
  '{% set ns = namespace(n=0) %}{% for row in rows %}{% set ns.n = ns.n + row.n %}{% endfor %}{{ ns.n }}',
  '{% macro m(a, b=a) %}{{ [a, b, varargs | list, kwargs] }}{% endmacro %}{{ m(1) }}{{ m(b=2, a=1, c=3) }}{{ m(*[1, 2, 3]) }}',
  '{% macro m() %}<{{ caller(1) }}>{% endmacro %}{% call(n) m() %}{{ n }}{% endcall %}',
  '{% set a %} b {% endset %}{% filter upper %}{{ a }}c{% endfilter %}{% generation %}d{% endgeneration %}',
  '  {% if true %}\r\n a\r\n  {# b #}\r\n{% endif %}\r\nc\r\n',
];

describe('as in Jinja2', () => {
  const jinja2 = useJinja2(SOURCES, [VARIABLES]);
  test.each(SOURCES)('%s', (source) => {
    expect(compileJinja(source)(VARIABLES).value).toBe(jinja2(SOURCES.indexOf(source), 0));
  });
});
