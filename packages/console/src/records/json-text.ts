// JSON is handled as text here: parsing it would turn 1.0 into 1, and round long numbers.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[][ \t\r\n]*[}\]]|[{}[\],:]|[^ \t\r\n{}[\],:"]+/g;
/** Deeper levels are indented no further, so that indenting cannot multiply the length without bound. */
const MAX_INDENTS = 20;

export interface Token {
  readonly kind?: 'name' | 'string' | 'literal';
  readonly text: string;
}

/** Returns why the text is not JSON, or undefined if it is. */
export function jsonFault(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Lays out valid JSON over lines. Only the white space between tokens changes. */
export function indent(json: string): Token[] {
  const texts = json.match(TOKEN) ?? [];
  let depth = 0;
  const newLine = (deeper: number): string => {
    depth += deeper;
    return `\n${'  '.repeat(Math.min(depth, MAX_INDENTS))}`;
  };
  return texts.map((text, index) => {
    if (text === '{' || text === '[') return { text: text + newLine(1) };
    if (text === '}' || text === ']') return { text: newLine(-1) + text };
    if (text === ',' || text === ':') return { text: text + (text === ',' ? newLine(0) : ' ') };
    if (text.startsWith('"')) return { kind: texts[index + 1] === ':' ? 'name' : 'string', text };
    return /^[{[]/.test(text) ? { text: text.replace(/\s/g, '') } : { kind: 'literal', text };
  });
}
