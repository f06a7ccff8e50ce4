// Reads .proto source with protobufjs, and makes a descriptor of its objects. Its own toDescriptor does not serve, as
// it drops custom options and imports, and misnames the entries of maps.

import { create, type DescMessage } from '@bufbuild/protobuf';
import * as wkt from '@bufbuild/protobuf/wkt';
import {
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import protobufjs from 'protobufjs';
import { addSyntheticOneofs, EDITIONS, qualify, refuse, SCALAR_TYPES } from './descriptors.ts';
import { readLiteral, readString } from './literals.ts';
import type { HasOptions, WrittenOption } from './options.ts';
import { GROUP_MARK, type SimpleSource, simplify } from './simplify.ts';

/** The types in `file` are as they were written, and the options are apart, since both need the imports. */
export interface ParsedFile {
  readonly file: wkt.FileDescriptorProto;
  readonly options: readonly WrittenOption[];
}

/** What a file or a message declares. */
type Declarations = Pick<wkt.DescriptorProto, 'nestedType' | 'enumType' | 'extension'>;
type Options = Record<string, unknown> | undefined;

const OPTION = /^(?!\.)([\w.()]*[\w)])=((?:'#\d+' ?)+|[\w.+-]+)$/;
const LABELS: Record<string, Label> = { required: Label.REQUIRED, repeated: Label.REPEATED };
const VISIBILITIES: Record<string, wkt.SymbolVisibility> = {
  local: wkt.SymbolVisibility.VISIBILITY_LOCAL,
  export: wkt.SymbolVisibility.VISIBILITY_EXPORT,
};

export function parseProto(source: string): ParsedFile {
  return new Converter(simplify(source)).convert();
}

class Converter {
  readonly #source: SimpleSource;
  readonly #file = create(wkt.FileDescriptorProtoSchema);
  readonly #options: WrittenOption[] = [];

  constructor(source: SimpleSource) {
    this.#source = source;
  }

  convert(): ParsedFile {
    const { text, syntax, packageName, restore } = this.#source;
    const file = this.#file;
    const { root, imports = [] } = parseText(text);
    if (EDITIONS.has(syntax)) Object.assign(file, { syntax: 'editions', edition: EDITIONS.get(syntax) });
    else if (syntax === 'proto3') file.syntax = syntax;
    if (packageName) file.package = packageName;
    for (const [index, written] of imports.entries()) {
      if (written.startsWith('public')) file.publicDependency.push(index);
      if (written.startsWith('weak')) file.weakDependency.push(index);
      file.dependency.push(readString(restore(written.replace(/^\w+/, ''))));
    }
    this.#addOptions(file, wkt.FileOptionsSchema, root.options, file.package);
    const { messageType: nestedType, enumType, extension } = file;
    this.#declare(root, { nestedType, enumType, extension }, file.package);
    return { file, options: this.#options };
  }

  #declare(parent: protobufjs.NamespaceBase, into: Declarations, scope: string): void {
    for (const object of parent.nestedArray) {
      if (object instanceof protobufjs.Enum) into.enumType.push(this.#enum(object, scope));
      else if (object instanceof protobufjs.Service) this.#file.service.push(this.#service(object, scope));
      else if (object instanceof protobufjs.Type) {
        const extendee = object.getOption('extend');
        if (extendee === undefined) into.nestedType.push(this.#message(object, scope));
        else {
          if (Object.keys(object.options ?? {}).length > 1)
            refuse(`extend ${extendee}`, 'can have no option');
          for (const field of object.fieldsArray)
            into.extension.push(this.#field(field, scope, { extendee: this.#source.restore(extendee) }));
          this.#declare(object, into, scope);
        }
      }
    }
  }

  #message(type: protobufjs.Type, outer: string): wkt.DescriptorProto {
    const { ranges, ...common } = this.#common(type);
    const toRange = ([start, last = 0]: number[]) => ({ start, end: last + 1 });
    const message = create(wkt.DescriptorProtoSchema, {
      ...common,
      reservedRange: ranges.map(toRange),
      extensionRange: type.extensions?.map(toRange),
    });
    const scope = qualify(outer, message.name);
    const oneofs = new Map<protobufjs.OneOf | null, number>();
    for (const oneof of type.oneofsArray) {
      if (oneof.fieldsArray[0]?.getOption('proto3_optional')) continue;
      const declared = create(wkt.OneofDescriptorProtoSchema, { name: this.#source.restore(oneof.name) });
      oneofs.set(oneof, message.oneofDecl.push(declared) - 1);
      this.#addOptions(declared, wkt.OneofOptionsSchema, oneof.options, scope);
    }
    message.field = type.fieldsArray.map((field) =>
      this.#field(field, scope, { oneofIndex: oneofs.get(field.partOf) }),
    );
    addSyntheticOneofs(message);
    this.#declare(type, message, scope);
    return this.#addOptions(message, wkt.MessageOptionsSchema, type.options, scope);
  }

  #field(
    source: protobufjs.Field,
    scope: string,
    place: { extendee?: string; oneofIndex?: number | undefined },
  ): wkt.FieldDescriptorProto {
    const { restore } = this.#source;
    const isGroup = source.type.startsWith(GROUP_MARK);
    const scalar = SCALAR_TYPES.get(source.type);
    const field = create(wkt.FieldDescriptorProtoSchema, {
      ...place,
      name: restore(source.name),
      number: source.id,
      label: LABELS[source.toJSON().rule ?? ''] ?? Label.OPTIONAL,
      type: isGroup ? Type.GROUP : scalar,
      typeName: scalar ? undefined : restore(source.type.slice(isGroup ? GROUP_MARK.length : 0)),
      proto3Optional: source.getOption('proto3_optional'),
    });
    for (const option of this.#readOptions(field, wkt.FieldOptionsSchema, source.options, scope)) {
      const { name, value } = option;
      if (name === 'json_name') field.jsonName = readString(value);
      else if (name === 'default') field.defaultValue = scalar ? readLiteral(scalar, value) : value;
      else this.#options.push(option);
    }
    return field;
  }

  #enum(source: protobufjs.Enum, scope: string): wkt.EnumDescriptorProto {
    const { ranges, ...common } = this.#common(source);
    const type = create(wkt.EnumDescriptorProtoSchema, {
      ...common,
      reservedRange: ranges.map(([start, end]) => ({ start, end })),
    });
    const options = new Map(Object.entries(source.valuesOptions ?? {}));
    type.value = Object.entries(source.values).map(([name, number]) => {
      const value = create(wkt.EnumValueDescriptorProtoSchema, { name: this.#source.restore(name), number });
      return this.#addOptions(value, wkt.EnumValueOptionsSchema, options.get(name), scope);
    });
    return this.#addOptions(type, wkt.EnumOptionsSchema, source.options, scope);
  }

  /** Returns what messages and enums have in common. */
  #common({ name, visibility, reserved = [] }: protobufjs.Type | protobufjs.Enum) {
    const { restore } = this.#source;
    return {
      name: restore(name),
      visibility: VISIBILITIES[visibility ?? ''],
      ranges: reserved.filter((each) => typeof each !== 'string'),
      reservedName: reserved
        .filter((each) => typeof each === 'string')
        .map((each) => (each.startsWith('#') ? readString(restore(each)) : restore(each))),
    };
  }

  #service(source: protobufjs.Service, scope: string): wkt.ServiceDescriptorProto {
    const { restore } = this.#source;
    const service = create(wkt.ServiceDescriptorProtoSchema, { name: restore(source.name) });
    service.method = source.methodsArray.map((rpc) => {
      const method = create(wkt.MethodDescriptorProtoSchema, {
        name: restore(rpc.name),
        inputType: restore(rpc.requestType),
        outputType: restore(rpc.responseType),
        clientStreaming: rpc.requestStream,
        serverStreaming: rpc.responseStream,
      });
      return this.#addOptions(method, wkt.MethodOptionsSchema, rpc.options, scope);
    });
    return this.#addOptions(service, wkt.ServiceOptionsSchema, source.options, scope);
  }

  #addOptions<T extends HasOptions>(owner: T, type: DescMessage, options: Options, scope: string): T {
    for (const option of this.#readOptions(owner, type, options, scope)) this.#options.push(option);
    return owner;
  }

  *#readOptions(owner: HasOptions, type: DescMessage, options: Options, scope: string) {
    const { restore } = this.#source;
    for (const written of Object.values(options ?? {})) {
      if (typeof written !== 'string') continue;
      const tight = written.replace(/\s+/g, ' ').replace(/ ?([.()=-]) ?/g, '$1');
      const [, name, value] = OPTION.exec(tight.trim()) ?? [];
      if (!name || !value) refuse(`The option ${restore(tight).trim()}`, 'is not a name and one value');
      yield { owner, type, scope, name: restore(name), value: restore(value) };
    }
  }
}

function parseText(text: string): protobufjs.IParserResult {
  try {
    return protobufjs.parse(text, { keepCase: true });
  } catch (error) {
    if ((error as Error).message !== 'max depth exceeded') throw error;
    return refuse('The schema', 'has messages that nest more than 32 deep');
  }
}
