// Turns .proto source into a descriptor. The parser of protobufjs does not serve here, since it rounds 64-bit options,
// and loses escapes, public imports and the difference between a string and an enum's value.

import { create, type DescMessage } from '@bufbuild/protobuf';
import * as wkt from '@bufbuild/protobuf/wkt';
import {
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import {
  addSyntheticOneofs,
  EDITIONS,
  isSet,
  MAX_FIELD_NUMBER,
  MAX_INT32,
  MAX_MESSAGE_NESTING,
  mapEntryName,
  qualify,
  SCALAR_TYPES,
} from './descriptors.ts';
import { readLiteral } from './literals.ts';
import type { HasOptions, WrittenOption } from './options.ts';
import { isString, Tokens } from './tokens.ts';

const LABELS = new Map([
  ['optional', Label.OPTIONAL],
  ['required', Label.REQUIRED],
  ['repeated', Label.REPEATED],
]);

/** The types in `file` are as they were written, and the options are apart, since both need the imports. */
export interface ParsedFile {
  readonly file: wkt.FileDescriptorProto;
  readonly options: readonly WrittenOption[];
}

export function parseProto(source: string): ParsedFile {
  return new Parser(source).parse();
}

class Parser {
  readonly #in: Tokens;
  readonly #file = create(wkt.FileDescriptorProtoSchema);
  readonly #options: WrittenOption[] = [];
  /** The names of the messages around the cursor, with dots and without the package. */
  #scope = '';
  #depth = 0;

  constructor(source: string) {
    this.#in = new Tokens(source);
  }

  parse(): ParsedFile {
    const [input, file] = [this.#in, this.#file];
    this.#syntax();
    while (input.peek() !== '') {
      if (input.take(';') || this.#declaration(file.messageType, file.enumType, file.extension)) continue;
      if (input.take('import')) this.#import();
      else if (input.take('service')) this.#service();
      else if (file.package === '' && input.take('package')) {
        file.package = input.dottedName();
        input.expect(';');
      } else if (!this.#optionStatement(file, wkt.FileOptionsSchema)) input.unexpected('a declaration');
    }
    return { file, options: this.#options };
  }

  #syntax(): void {
    const keyword = this.#in.peek();
    if (!this.#in.take('syntax') && !this.#in.take('edition')) return;
    this.#in.expect('=');
    const name = this.#string();
    const edition = keyword === 'edition' ? EDITIONS.get(name) : undefined;
    if (edition !== undefined) Object.assign(this.#file, { syntax: 'editions', edition });
    else if (keyword === 'syntax' && name === 'proto3') this.#file.syntax = name;
    else if (keyword !== 'syntax' || name !== 'proto2') {
      this.#in.fail('the syntax must be "proto2" or "proto3", or the edition "2023" or "2024"');
    }
    this.#in.expect(';');
  }

  #import(): void {
    const file = this.#file;
    if (this.#in.take('public')) file.publicDependency.push(file.dependency.length);
    else if (this.#in.take('weak')) file.weakDependency.push(file.dependency.length);
    else if (file.edition >= wkt.Edition.EDITION_2024) this.#in.take('option');
    file.dependency.push(this.#string());
    this.#in.expect(';');
  }

  /** Reads what may be both in a file and in a message, if that comes next. */
  #declaration(
    messages: wkt.DescriptorProto[],
    enums: wkt.EnumDescriptorProto[],
    extensions: wkt.FieldDescriptorProto[],
  ): boolean {
    const input = this.#in;
    let visibility: wkt.SymbolVisibility | undefined;
    if (this.#file.edition >= wkt.Edition.EDITION_2024 && /^(message|enum)$/.test(input.peek(1))) {
      if (input.take('export')) visibility = wkt.SymbolVisibility.VISIBILITY_EXPORT;
      else if (input.take('local')) visibility = wkt.SymbolVisibility.VISIBILITY_LOCAL;
    }
    if (input.take('message')) {
      messages.push(
        this.#messageBody(create(wkt.DescriptorProtoSchema, { name: input.identifier(), visibility })),
      );
    } else if (input.take('enum')) {
      enums.push(
        this.#enumBody(create(wkt.EnumDescriptorProtoSchema, { name: input.identifier(), visibility })),
      );
    } else if (input.take('extend')) {
      const extendee = input.dottedName();
      this.#block(() => extensions.push(this.#field(messages, { extendee })));
    } else return false;
    return true;
  }

  #block(statement: () => void): void {
    this.#in.expect('{');
    while (!this.#in.take('}')) if (!this.#in.take(';')) statement();
  }

  #messageBody(message: wkt.DescriptorProto): wkt.DescriptorProto {
    const input = this.#in;
    if (++this.#depth > MAX_MESSAGE_NESTING)
      input.fail(`messages nest more than ${MAX_MESSAGE_NESTING} deep`);
    const outer = this.#scope;
    this.#scope = qualify(outer, message.name);
    this.#block(() => {
      if (this.#declaration(message.nestedType, message.enumType, message.extension)) return;
      if (this.#optionStatement(message, wkt.MessageOptionsSchema)) return;
      if (input.take('oneof')) this.#oneof(message);
      else if (input.take('extensions')) this.#extensionRanges(message);
      else if (input.take('reserved')) {
        for (const [start, last] of this.#reserved(message.reservedName, 1, MAX_FIELD_NUMBER)) {
          message.reservedRange.push(
            create(wkt.DescriptorProto_ReservedRangeSchema, { start, end: last + 1 }),
          );
        }
      } else message.field.push(this.#field(message.nestedType, {}));
    });
    addSyntheticOneofs(message);
    this.#scope = outer;
    this.#depth--;
    return message;
  }

  #oneof(message: wkt.DescriptorProto): void {
    const oneof = create(wkt.OneofDescriptorProtoSchema, { name: this.#in.identifier() });
    const oneofIndex = message.oneofDecl.push(oneof) - 1;
    this.#block(() => {
      if (this.#optionStatement(oneof, wkt.OneofOptionsSchema)) return;
      message.field.push(this.#field(message.nestedType, { oneofIndex }));
    });
  }

  /** A map or a group also declares a message, which goes in `messages`. */
  #field(
    messages: wkt.DescriptorProto[],
    place: { extendee?: string; oneofIndex?: number },
  ): wkt.FieldDescriptorProto {
    const input = this.#in;
    const { syntax } = this.#file;
    const label = LABELS.get(input.peek());
    if (label !== undefined) input.next();
    const field = create(wkt.FieldDescriptorProtoSchema, { ...place, label: label ?? Label.OPTIONAL });
    const isMap = input.peek() === 'map' && input.peek(1) === '<';
    const inOneof = place.oneofIndex !== undefined;
    if (label !== undefined && (isMap || inOneof)) input.fail('a map or a member of a oneof takes no label');
    if (label === undefined && syntax === '' && !isMap && !inOneof) {
      input.unexpected('"optional", "required" or "repeated"');
    }
    if (label === Label.OPTIONAL && syntax === 'editions') input.fail('editions have no label "optional"');
    if (label === Label.OPTIONAL && syntax === 'proto3') field.proto3Optional = true;

    if (isMap) {
      if (inOneof || place.extendee) input.fail('a map cannot be in a oneof or be an extension');
      messages.push(this.#map(field));
    } else if (input.take('group')) {
      if (!/^[A-Z]/.test(input.peek())) input.unexpected("a group's name, with a capital letter");
      field.type = Type.GROUP;
      field.typeName = input.identifier();
      field.name = field.typeName.toLowerCase();
    } else {
      this.#type(field);
      field.name = input.identifier();
    }
    input.expect('=');
    field.number = input.integer(1, MAX_FIELD_NUMBER);
    this.#optionList(() => this.#fieldOption(field));
    if (field.type !== Type.GROUP) input.expect(';');
    else messages.push(this.#messageBody(create(wkt.DescriptorProtoSchema, { name: field.typeName })));
    return field;
  }

  #type(field: wkt.FieldDescriptorProto): wkt.FieldDescriptorProto {
    const scalar = SCALAR_TYPES.get(this.#in.peek());
    if (scalar === undefined) field.typeName = this.#in.dottedName();
    else {
      this.#in.next();
      field.type = scalar;
    }
    return field;
  }

  #map(field: wkt.FieldDescriptorProto): wkt.DescriptorProto {
    const part = (name: string, number: number, opener: string) => {
      this.#in.expect(opener);
      return this.#type(create(wkt.FieldDescriptorProtoSchema, { name, number, label: Label.OPTIONAL }));
    };
    this.#in.expect('map');
    const parts = [part('key', 1, '<'), part('value', 2, ',')];
    this.#in.expect('>');
    field.name = this.#in.identifier();
    field.label = Label.REPEATED;
    field.typeName = mapEntryName(field.name);
    return create(wkt.DescriptorProtoSchema, {
      name: field.typeName,
      field: parts,
      options: { mapEntry: true },
    });
  }

  #fieldOption(field: wkt.FieldDescriptorProto): void {
    const name = this.#in.peek();
    if (name !== 'default' && name !== 'json_name') {
      this.#option([field], wkt.FieldOptionsSchema);
      return;
    }
    if (isSet(field, name === 'default' ? 'defaultValue' : 'jsonName')) this.#in.fail(`${name} is set twice`);
    this.#in.next();
    this.#in.expect('=');
    if (name === 'json_name') field.jsonName = this.#string();
    else field.defaultValue = field.typeName === '' ? this.#scalar(field.type) : this.#in.identifier();
  }

  #enumBody(type: wkt.EnumDescriptorProto): wkt.EnumDescriptorProto {
    const input = this.#in;
    this.#block(() => {
      if (this.#optionStatement(type, wkt.EnumOptionsSchema)) return;
      if (input.take('reserved')) {
        for (const [start, end] of this.#reserved(type.reservedName, -MAX_INT32 - 1, MAX_INT32)) {
          type.reservedRange.push(create(wkt.EnumDescriptorProto_EnumReservedRangeSchema, { start, end }));
        }
        return;
      }
      const value = create(wkt.EnumValueDescriptorProtoSchema, { name: input.identifier() });
      input.expect('=');
      value.number = input.integer(-MAX_INT32 - 1, MAX_INT32);
      this.#optionList(() => this.#option([value], wkt.EnumValueOptionsSchema));
      input.expect(';');
      type.value.push(value);
    });
    return type;
  }

  /** Adds reserved names to `names`, or returns reserved ranges. */
  #reserved(names: string[], min: number, max: number): [number, number][] {
    const ranges = /^[-\d]/.test(this.#in.peek()) ? this.#ranges(min, max) : [];
    if (ranges.length === 0) {
      do names.push(this.#file.syntax === 'editions' ? this.#in.identifier() : this.#string());
      while (this.#in.take(','));
    }
    this.#in.expect(';');
    return ranges;
  }

  /** Each range includes both of its ends. */
  #ranges(min: number, max: number): [number, number][] {
    const ranges: [number, number][] = [];
    do {
      const start = this.#in.integer(min, max);
      if (!this.#in.take('to')) ranges.push([start, start]);
      else ranges.push([start, this.#in.take('max') ? max : this.#in.integer(start, max)]);
    } while (this.#in.take(','));
    return ranges;
  }

  #extensionRanges(message: wkt.DescriptorProto): void {
    const ranges = this.#ranges(1, MAX_FIELD_NUMBER).map(([start, last]) =>
      create(wkt.DescriptorProto_ExtensionRangeSchema, { start, end: last + 1 }),
    );
    for (const range of ranges) message.extensionRange.push(range);
    this.#optionList(() => this.#option(ranges, wkt.ExtensionRangeOptionsSchema));
    this.#in.expect(';');
  }

  #service(): void {
    const input = this.#in;
    const service = create(wkt.ServiceDescriptorProtoSchema, { name: input.identifier() });
    this.#file.service.push(service);
    this.#block(() => {
      if (this.#optionStatement(service, wkt.ServiceOptionsSchema)) return;
      input.expect('rpc');
      const method = create(wkt.MethodDescriptorProtoSchema, { name: input.identifier() });
      service.method.push(method);
      input.expect('(');
      if (input.take('stream')) method.clientStreaming = true;
      method.inputType = input.dottedName();
      for (const token of [')', 'returns', '(']) input.expect(token);
      if (input.take('stream')) method.serverStreaming = true;
      method.outputType = input.dottedName();
      input.expect(')');
      if (input.take(';')) return;
      this.#block(
        () => this.#optionStatement(method, wkt.MethodOptionsSchema) || input.unexpected('"option"'),
      );
    });
  }

  #optionStatement(owner: HasOptions, type: DescMessage): boolean {
    if (!this.#in.take('option')) return false;
    this.#option([owner], type);
    this.#in.expect(';');
    return true;
  }

  #optionList(option: () => void): void {
    if (!this.#in.take('[')) return;
    do option();
    while (this.#in.take(','));
    this.#in.expect(']');
  }

  #option(owners: readonly HasOptions[], type: DescMessage): void {
    const input = this.#in;
    const path: WrittenOption['path'][number][] = [];
    do {
      const isExtension = input.take('(');
      path.push({ isExtension, name: isExtension ? input.dottedName() : input.identifier() });
      if (isExtension) input.expect(')');
    } while (input.take('.'));
    input.expect('=');
    this.#options.push({ owners, type, scope: this.#scope, path, value: input.literal() });
  }

  #string(): string {
    if (!isString(this.#in.peek())) this.#in.unexpected('a string');
    return this.#scalar(Type.STRING);
  }

  #scalar(type: Type): string {
    const literal = this.#in.literal();
    try {
      return readLiteral(type, literal);
    } catch {
      return this.#in.fail(`${literal.slice(0, 40)} is not a valid ${Type[type].toLowerCase()}`);
    }
  }
}
