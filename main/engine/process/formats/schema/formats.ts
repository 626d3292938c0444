const DAYS = [
  String.raw`(0[13578]|1[02])-(0[1-9]|[12]\d|3[01])`,
  String.raw`(0[469]|11)-(0[1-9]|[12]\d|30)`,
  String.raw`02-(0[1-9]|1\d|2[0-8])`,
].join('|');
const FOURTH = '0[48]|[2468][048]|[13579][26]';
const DATE = String.raw`(?!0000)(\d{4}-(${DAYS})|(\d\d(${FOURTH})|(${FOURTH})00)-02-29)`;
const CLOCK = String.raw`([01]\d|2[0-3]):[0-5]\d`;
const TIME = String.raw`${CLOCK}:[0-5]\d(\.\d{1,9})?(Z|[+-]${CLOCK})`;
const SPAN = String.raw`T(?=\d)(\d+H)?(\d+M)?(\d+S)?`;

const HEX = '[0-9a-fA-F]';
const uuid = (version: number): string =>
  `${HEX}{8}-${HEX}{4}-${version}${HEX}{3}-[89abAB]${HEX}{3}-${HEX}{12}`;
const base64 = (digit: string): string => `(${digit}{4})*(${digit}{2}==|${digit}{3}=)?`;

const OCTET = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const GROUP = `${HEX}{1,4}`;
/** At most this many groups of an IPv6 address. */
const groups = (most: number): string => (most === 0 ? '' : `(${GROUP}(:${GROUP}){0,${most - 1}})?`);
const SHORTENED = Array.from({ length: 8 }, (_, before) => `${groups(before)}::${groups(7 - before)}`);
const IPV4 = String.raw`${OCTET}(\.${OCTET}){3}`;
const IPV6 = [`${GROUP}(:${GROUP}){7}`, ...SHORTENED].join('|');

const LABEL = '[a-zA-Z0-9]+(-+[a-zA-Z0-9]+)*';
const SHORT_LABEL = '[a-zA-Z0-9]([a-zA-Z0-9-]{0,39}[a-zA-Z0-9])?';
const WORD = "[a-zA-Z0-9_+'-]+";
const PART = String.raw`([\w.~!$&'()*+,;=:@-]|%${HEX}{2})`;
const ENDING = String.raw`(\?(${PART}|[/?])*)?(#(${PART}|[/?])*)?`;
const HOST = String.raw`//${LABEL}(\.${LABEL})*(:\d{1,5})?`;
const URI = `[a-z][a-z0-9+.-]*:(${HOST}|//(?=/${PART})|${PART}+)(/${PART}*)*${ENDING}`;

/** What is written for each format. Some leave out valid oddities, such as leap seconds and quoted mailboxes. */
export const STRING_FORMATS = new Map(
  Object.entries({
    date: DATE,
    time: TIME,
    'date-time': `${DATE}T${TIME}`,
    duration: String.raw`P(\d+W|(?=.)(\d+Y)?(\d+M)?(\d+D)?(${SPAN})?)`,
    uuid: `${HEX}{8}(-${HEX}{4}){3}-${HEX}{12}`,
    ...Object.fromEntries([1, 3, 4, 5, 6, 7, 8].map((version) => [`uuid${version}`, uuid(version)])),
    email: String.raw`${WORD}(\.${WORD})*@${LABEL}(\.${LABEL})+`,
    hostname: String.raw`${SHORT_LABEL}(\.${SHORT_LABEL}){0,5}`,
    ipv4: IPV4,
    ipv6: IPV6,
    ipvanyaddress: `${IPV4}|${IPV6}`,
    uri: URI,
    iri: URI,
    'uri-reference': String.raw`${URI}|[\w.~-]*(/${PART}+)*/?${ENDING}`,
    'json-pointer': '(/([^~/]|~[01])*)*',
    byte: base64('[A-Za-z0-9+/]'),
    base64: base64('[A-Za-z0-9+/]'),
  }),
);

/** pydantic and OpenAPI say by these what a string is for. Any string is valid. */
export const PURPOSE = /^((file-|directory-)?path|binary|password)$/;

/** zod gives these names to the `pattern` beside them, which says all that they mean. */
export const PATTERN_NAME =
  /^(starts_with|ends_with|includes|lowercase|uppercase|guid|nanoid|cuid2?|ulid|xid|ksuid|emoji|cidrv[46]|base64url|e164|hex|mac|(md5|sha\d+)_\w+)$/;

interface Range {
  min?: string;
  max?: string;
}

/** The formats of numbers, as OpenAPI and Rust's schemars name them. Those that have a range are whole. */
export const NUMBER_FORMATS = new Map<string, Range>([
  ...[8n, 16n, 32n, 64n, 128n].flatMap((bits): [string, Range][] => [
    [`int${bits}`, { min: String(-(2n ** (bits - 1n))), max: String(2n ** (bits - 1n) - 1n) }],
    [`uint${bits}`, { min: '0', max: String(2n ** bits - 1n) }],
  ]),
  ['uint', { min: '0' }],
  ['float', {}],
  ['double', {}],
]);
