// Rewrites .proto source into the part of the language that protobufjs reads without loss. On its own, it rounds 64-bit
// options, and drops escapes, the kinds of imports, the place of a map's entry and any member named __proto__.

import { invalidSchema } from '../../format.ts';
import { EDITIONS, mapEntryName } from './descriptors.ts';
import { readString } from './literals.ts';

/** The type of a group's field starts with this. */
export const GROUP_MARK = '_group_.';

/** protobufjs takes time by the square of a message's size, and this many members take it about half a second. */
const MAX_MEMBERS = 3000;

const PIECE =
  /\s+|\/\/[^\n]*|\/\*(?:[\s\S]*?\*\/)?|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|[^\s"'/{}#\\]+|./g;

export interface SimpleSource {
  readonly text: string;
  /** This is `proto2`, `proto3` or the year of an edition. */
  readonly syntax: string;
  readonly packageName: string;
  /** Turns a name or a string that was read from `text` back into what the source had. */
  restore(text: string): string;
}

/**
 * In the result, an option is a string that has its name and its value, and an import's string starts with its kind.
 * A map or a group is a field and a message, and an `extend` block is a message with the option `extend`.
 */
export function simplify(source: string): SimpleSource {
  const literals: string[] = [];
  const restore = (text: string) =>
    text.replace(/\b(_+proto__\w*)X\b|'?#(\d+)'?/g, (_, name, index) => name ?? literals[index]);
  let text = hideLiterals(source, literals);
  const rewrite = (pattern: RegExp, write: (first: string, second: string, third: string) => string) => {
    text = text.replace(pattern, (all, a, b, c) => write(a, b, c).replaceAll('\n', ' ') + lineBreaksOf(all));
  };

  let syntax = 'proto2';
  rewrite(/\b(syntax|edition)(?<=(?:^|;)\s*\w+)\s*=\s*('[^;]*)/g, (keyword, name) => {
    syntax = readString(restore(name));
    if (keyword === 'edition' ? EDITIONS.has(syntax) : /^proto[23]$/.test(syntax))
      return `${keyword} = '${syntax}'`;
    throw new Error('the syntax must be "proto2" or "proto3", or the edition "2023" or "2024".');
  });
  // protobufjs takes a package only before the first declaration.
  let packageName = '';
  rewrite(/\bpackage\b(?<=(?:^|[;}])\s*package)\s+([\w.]+)\s*;/g, (name) => {
    if (packageName !== '') throw new Error('it has two packages.');
    packageName = name;
    return ';';
  });
  let count = 0;
  // protobufjs has to see allow_alias, or it refuses the aliases.
  const option = (written: string) =>
    `${/^\s*allow_alias\b/.test(written) ? 'allow_alias' : `o${count++}`} = "${written}"`;
  const label = syntax === 'proto2' ? 'optional' : '';
  rewrite(/\[([^[\]]*)(\]?)/g, (list, end) => {
    if (end === '') throw new Error(`the list of options [${restore(list).slice(0, 40)} is not closed.`);
    return `[${list.split(',').map(option).join()}]`;
  });
  rewrite(/\boption\b(?<=(?:^|[;{}])\s*option)([^;{}"]*)/g, (written) => `option ${option(written)}`);
  rewrite(/\bimport\s+(public|weak|option)\b/g, (kind) => `import '${kind}'`);
  rewrite(/\bmap\s*<([^<>,]*),([^<>]*)>\s*(\w+)/g, (key, value, name) => {
    const fields = `${label} ${key} key = 1; ${label} ${value} value = 2;`;
    const entry = mapEntryName(name);
    return `message ${entry} { option ${option('map_entry = true')}; ${fields} } repeated ${entry} ${name}`;
  });
  rewrite(
    /\bgroup\s+(\w+)\s*(=\s*\w+\s*(?:\[[^[\]]*\])?)/g,
    (name, rest) => `${GROUP_MARK}${name} ${name.toLowerCase()} ${rest}; message ${name}`,
  );
  rewrite(/\bextend\s+([\w.]+)\s*\{/g, (name) => `message _extend_${count++} { option extend = '${name}';`);
  rewrite(/\b(_+proto__\w*)/g, (name) => `${name}X`);
  checkSize(text);
  return { text, syntax, packageName, restore };
}

const lineBreaksOf = (text: string): string => text.replace(/[^\n]+/g, '');

/** Drops comments, and moves each string and each option's value in braces to `literals`, leaving `'#index'`. */
function hideLiterals(source: string, literals: string[]): string {
  let text = '';
  let afterEquals = false;
  let depth = 0;
  for (const { 0: piece, index } of source.matchAll(PIECE)) {
    if (/^(["'#\\]|\/\*)$/.test(piece)) {
      const line = lineBreaksOf(source.slice(0, index)).length + 1;
      throw new Error(`cannot read ${JSON.stringify(source.slice(index, index + 20))} (line ${line})`);
    }
    const isBlank = /^(\s|\/[/*])/.test(piece);
    if (isBlank) text += ` ${lineBreaksOf(piece)}`;
    if (depth > 0) literals[literals.length - 1] += isBlank ? ' ' : piece;
    else if (/^["']/.test(piece) || (afterEquals && piece === '{')) text += `'#${literals.push(piece) - 1}'`;
    else if (!isBlank) text += piece;
    if (piece === '{' && (depth > 0 || afterEquals)) depth++;
    if (piece === '}' && depth > 0) depth--;
    if (!isBlank) afterEquals = piece.endsWith('=');
  }
  return text;
}

function checkSize(text: string): void {
  const blocks: ({ members: number; weight: number } | undefined)[] = [];
  let cost = 0;
  for (const [token, keyword] of text.matchAll(/\b(message|enum)\s+\w+\s*\{|[{};,]/g)) {
    const block = blocks.at(-1);
    if (keyword) blocks.push({ members: 0, weight: keyword === 'enum' ? 0.01 : 1 });
    else if (token === '{') blocks.push(block);
    else if (token === '}') blocks.pop();
    else if (block) cost += block.weight * block.members++;
  }
  if (cost > MAX_MEMBERS ** 2 / 2) {
    throw invalidSchema(
      `A message may have ${MAX_MEMBERS} fields, or fewer if other messages are large too.`,
    );
  }
}
