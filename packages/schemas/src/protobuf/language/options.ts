// Options are messages, so they are read and written by the library's text format.

import {
  create,
  type DescMessage,
  type Message,
  mergeFromBinary,
  type Registry,
  toBinary,
} from '@bufbuild/protobuf';
import { fromText, toText } from '@bufbuild/protobuf/txtpb';
import { SCHEMA_LIMITS } from '../../source.ts';
import { refuse } from './descriptors.ts';

export interface HasOptions {
  readonly name?: string;
  readonly $typeName: string;
  options?: Message | undefined;
}

/** An option as the source has it, such as `(a.b).c = 1`. */
export interface WrittenOption {
  /** Only a list of extension ranges shares its options. */
  readonly owners: readonly HasOptions[];
  readonly type: DescMessage;
  /** The messages around the option, without the package. */
  readonly scope: string;
  readonly path: readonly { readonly name: string; readonly isExtension: boolean }[];
  readonly value: string;
}

/** Finds the full name of an extension that is named in a scope. */
export interface Extensions {
  readonly registry: Registry;
  resolve(scope: string, name: string): string | undefined;
}

export const isCustom = (option: WrittenOption): boolean => option.path.some((step) => step.isExtension);

/** Each range in a list gets a copy of the list's options, which would multiply a short text. */
const MAX_COPIED_LENGTH = 64 * 1024;

/** Stores options in their owners. Custom options need `extensions`. */
export function applyOptions(options: readonly WrittenOption[], extensions?: Extensions): void {
  const alreadySet = new Map<HasOptions | undefined, Set<string>>();
  let copiedLength = 0;
  for (const option of options) {
    const { owners, type, path, value } = option;
    const written = path.map(({ name, isExtension }) => (isExtension ? `(${name})` : name)).join('.');
    const ownerName = type.name === 'FileOptions' ? undefined : owners[0]?.name;
    const label = `The option ${written}${ownerName ? ` of ${ownerName}` : ''}`;
    if (path.length > SCHEMA_LIMITS.maxDepth) refuse(label, `nests more than ${SCHEMA_LIMITS.maxDepth} deep`);
    copiedLength += (owners.length - 1) * (written.length + value.length);
    if (copiedLength > MAX_COPIED_LENGTH) refuse(label, 'is shared by too many ranges');
    const { steps, repeated } = resolvePath(option, label, extensions);

    const names = alreadySet.get(owners[0]) ?? new Set();
    if (!repeated && names.has(steps.join())) refuse(label, 'is set twice');
    alreadySet.set(owners[0], names.add(steps.join()));

    const text = `${steps.join(' { ')}: ${value}${' }'.repeat(steps.length - 1)}`;
    try {
      const bytes = toBinary(type, fromText(type, text, { registry: extensions?.registry }));
      for (const owner of owners) owner.options = mergeFromBinary(type, owner.options ?? create(type), bytes);
    } catch (error) {
      refuse(label, `has a wrong value: ${(error as Error).message.slice(0, 200)}`);
    }
  }
}

function resolvePath(option: WrittenOption, label: string, extensions?: Extensions) {
  const steps: string[] = [];
  let message: DescMessage | undefined = option.type;
  let repeated = false;
  for (const { name, isExtension } of option.path) {
    const extension = isExtension
      ? extensions?.registry.getExtension(extensions.resolve(option.scope, name) ?? '')
      : undefined;
    const field: { fieldKind: string; message: DescMessage | undefined } | undefined = isExtension
      ? extension
      : message?.fields.find((candidate) => candidate.name === name);
    if (field === undefined || repeated || name === 'uninterpreted_option') refuse(label, 'is unknown');
    if (extension && extension.extendee.typeName !== message?.typeName) refuse(label, 'does not apply there');
    steps.push(extension ? `[${extension.typeName}]` : name);
    repeated = field.fieldKind === 'list' || field.fieldKind === 'map';
    message = field.message;
  }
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
