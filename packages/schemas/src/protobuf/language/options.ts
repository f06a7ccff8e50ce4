// Options are messages, so they are read and written by the library's text format.

import {
  create,
  type DescExtension,
  type DescField,
  type DescMessage,
  type Message,
  mergeFromBinary,
  type Registry,
  toBinary,
} from '@bufbuild/protobuf';
import { fromText, toText } from '@bufbuild/protobuf/txtpb';
import { refuse } from './descriptors.ts';

export interface HasOptions {
  readonly name?: string;
  readonly $typeName: string;
  options?: Message | undefined;
}

/** An option as the source has it, such as `(a.b).c = 1`. */
export interface WrittenOption {
  readonly owner: HasOptions;
  readonly type: DescMessage;
  readonly scope: string;
  readonly name: string;
  readonly value: string;
}

/** Finds the full name of an extension that is named in a scope. */
export interface Extensions {
  readonly registry: Registry;
  resolve(scope: string, name: string): string | undefined;
}

export const isCustom = (option: WrittenOption): boolean => option.name.includes('(');

/** Stores options in their owners. Custom options need `extensions`. */
export function applyOptions(options: readonly WrittenOption[], extensions?: Extensions): void {
  const alreadySet = new Map<HasOptions, Set<string>>();
  for (const option of options) {
    const { owner, type, name, value } = option;
    const label = `The option ${name}${type.name === 'FileOptions' ? '' : ` of ${owner.name}`}`;
    const { steps, repeated } = resolvePath(option, label, extensions);
    const names = alreadySet.get(owner) ?? new Set();
    if (!repeated && names.has(steps.join())) refuse(label, 'is set twice');
    alreadySet.set(owner, names.add(steps.join()));

    const text = `${steps.join(' { ')}: ${value}${' }'.repeat(steps.length - 1)}`;
    try {
      const bytes = toBinary(type, fromText(type, text, { registry: extensions?.registry }));
      owner.options = mergeFromBinary(type, owner.options ?? create(type), bytes);
    } catch (error) {
      refuse(label, `has a wrong value: ${(error as Error).message.slice(0, 200)}`);
    }
  }
}

function resolvePath(option: WrittenOption, label: string, extensions?: Extensions) {
  const steps: string[] = [];
  let message: DescMessage | undefined = option.type;
  let repeated = false;
  for (const [name, custom] of option.name.matchAll(/\(([\w.]+)\)|[^.]+/g)) {
    const field: DescField | DescExtension | undefined = custom
      ? extensions?.registry.getExtension(extensions.resolve(option.scope, custom) ?? '')
      : message?.fields.find((candidate) => candidate.name === name);
    if (field === undefined || repeated || name === 'uninterpreted_option') refuse(label, 'is unknown');
    steps.push(field.kind === 'extension' ? field.jsonName : name);
    repeated = field.fieldKind === 'list' || field.fieldKind === 'map';
    message = field.message;
  }
  if (steps.length === 0) refuse(label, 'is unknown');
  return { steps, repeated };
}

/** Writes each of an owner's options as `name = value`, in an order that does not depend on the source's. */
export function printOptions(owner: HasOptions, scope: string, extensions: Extensions): string[] {
  const { options } = owner;
  const { registry } = extensions;
  if (options === undefined) return [];
  const type = registry.getMessage(options.$typeName) as DescMessage;
  const unknown = options.$unknown?.find(({ no }) => registry.getExtensionFor(type, no) === undefined);
  if (unknown) refuse(owner.name ?? scope, `has the option number ${unknown.no}, which no import declares`);

  const optionName = (name: string) => {
    if (!name.startsWith('[')) return name;
    const fullName = name.slice(1, -1);
    return extensions.resolve(scope, fullName) === fullName ? `(${fullName})` : `(.${fullName})`;
  };
  // The text format has one field on a line, and indents what is nested.
  const entries = (text: string, prefix: string): string[] =>
    text.split(/\n(?=[^ }])/).flatMap((entry) => {
      const colon = entry.indexOf(': ');
      if (colon < 0) return [];
      const [name, value] = [entry.slice(0, colon), entry.slice(colon + 2).trimEnd()];
      // Other parsers look for features under their dotted names.
      if (name === 'features' && prefix === '')
        return entries(value.slice(4, -2).replaceAll('\n  ', '\n'), 'features.');
      return `${prefix}${optionName(name)} = ${value.replace(/\n */g, ' ')}`;
    });
  return entries(toText(type, options, { registry }), '');
}
