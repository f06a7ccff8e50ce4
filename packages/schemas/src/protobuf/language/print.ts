// Turns a linked descriptor into .proto source, which neither library can do.
// Types get their full names, so that no parser can mistake them.

import type * as wkt from '@bufbuild/protobuf/wkt';
import {
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import { groupBy } from '@highwater/runtime';
import {
  defaultJsonName,
  EDITIONS,
  fileScope,
  isInOneof,
  isSet,
  MAX_FIELD_NUMBER,
  MAX_INT32,
  messageScope,
  qualify,
  type Scope,
  typeKeyword,
} from './descriptors.ts';
import { quote } from './literals.ts';
import { type Extensions, type HasOptions, printOptions } from './options.ts';

const VISIBILITIES = ['', 'local ', 'export '];

/** With `sorted`, all is sorted whose order has no meaning. Messages keep their places, as payloads count them. */
export function printProto(file: wkt.FileDescriptorProto, extensions: Extensions, sorted: boolean): string {
  return new Printer(file, extensions, sorted).print();
}

class Printer {
  readonly #file: wkt.FileDescriptorProto;
  readonly #extensions: Extensions;
  readonly #sorted: boolean;
  readonly #lines: string[] = [];
  #indent = '';

  constructor(file: wkt.FileDescriptorProto, extensions: Extensions, sorted: boolean) {
    this.#file = file;
    this.#extensions = extensions;
    this.#sorted = sorted;
  }

  print(): string {
    const file = this.#file;
    const edition = [...EDITIONS].find(([, number]) => number === file.edition)?.[0];
    this.#line(
      file.syntax === 'editions' ? `edition = "${edition}";` : `syntax = "${file.syntax || 'proto2'}";`,
    );
    if (file.package !== '') this.#line(`package ${file.package};`);
    this.#gap();
    for (const [index, name] of this.#order([...file.dependency.entries()], ([, name]) => name)) {
      const kind = file.publicDependency.includes(index)
        ? 'public '
        : file.weakDependency.includes(index)
          ? 'weak '
          : '';
      this.#line(`import ${kind}${quote(name)};`);
    }
    this.#gap();
    this.#optionStatements(file, file.package);
    this.#members(fileScope(file));
    for (const service of this.#order(file.service, ({ name }) => name)) this.#service(service);
    return `${this.#lines.join('\n').trimEnd()}\n`;
  }

  /** Messages come before enums, since some clients take a file's first declaration as its type. */
  #members(scope: Scope): void {
    const fields = this.#order(scope.message?.field ?? [], ({ number }) => number);
    const extensions = this.#order(scope.extensions, (field) => `${field.extendee} ${field.name}`);
    const groups = new Set(
      [...fields, ...extensions].flatMap((f) => (f.type === Type.GROUP ? f.typeName : [])),
    );
    // A map or a group declares a message where it stands, so the other messages are placed around those fields.
    const implied = new Map<string, wkt.DescriptorProto>();
    for (const message of scope.messages) {
      const typeName = `.${qualify(scope.name, message.name)}`;
      if (message.options?.mapEntry || groups.has(typeName)) implied.set(typeName, message);
    }
    const impliedMessages = new Set(implied.values());
    let next = 0;
    const printMessagesBefore = (impliedCount: number) => {
      for (let left = impliedCount; left > 0 && next < scope.messages.length; ) {
        const message = scope.messages[next++] as wkt.DescriptorProto;
        if (impliedMessages.has(message)) left--;
        else this.#message(`${VISIBILITIES[message.visibility]}message ${message.name}`, scope, message);
      }
    };
    const printFields = (members: readonly wkt.FieldDescriptorProto[], head?: string, owner?: HasOptions) => {
      printMessagesBefore(members.filter((field) => implied.has(field.typeName)).length);
      const body = () => {
        if (owner) this.#optionStatements(owner, scope.name);
        for (const field of members) this.#field(field, scope, implied.get(field.typeName));
      };
      if (head === undefined) body();
      else this.#block(head, body);
    };

    const oneofs = groupBy(fields.filter(isInOneof), (field) => field.oneofIndex);
    for (const field of fields) {
      const members = isInOneof(field) ? oneofs.get(field.oneofIndex) : undefined;
      const oneof = scope.message?.oneofDecl[field.oneofIndex];
      if (members === undefined) printFields([field]);
      else if (members[0] === field) printFields(members, `oneof ${oneof?.name}`, oneof);
    }
    const extend = (withGroups: boolean) => {
      for (const [extendee, members] of groupBy(extensions, (field) => field.extendee)) {
        if (members.some((field) => field.type === Type.GROUP) === withGroups)
          printFields(members, `extend ${extendee}`);
      }
    };
    extend(true);
    printMessagesBefore(Number.POSITIVE_INFINITY);
    for (const type of this.#order(scope.enums, ({ name }) => name)) this.#enum(type, scope.name);
    extend(false);
  }

  #message(head: string, parent: Scope, message: wkt.DescriptorProto): void {
    const scope = messageScope(parent, message);
    this.#block(head, () => {
      this.#optionStatements(message, scope.name);
      this.#reserved(message, 1, MAX_FIELD_NUMBER);
      for (const range of this.#order(message.extensionRange, ({ start }) => start)) {
        this.#line(`extensions ${span(range.start, range.end - 1, MAX_FIELD_NUMBER)};`);
      }
      this.#members(scope);
    });
  }

  #field(field: wkt.FieldDescriptorProto, scope: Scope, implied: wkt.DescriptorProto | undefined): void {
    const options = printOptions(field, scope.name, this.#extensions);
    if (field.extendee === '' && field.jsonName !== defaultJsonName(field.name)) {
      options.unshift(`json_name = ${quote(field.jsonName)}`);
    }
    if (isSet(field, 'defaultValue')) {
      const { type, defaultValue: value } = field;
      options.unshift(
        `default = ${type === Type.STRING ? quote(value) : type === Type.BYTES ? `"${value}"` : value}`,
      );
    }
    const tail = `= ${field.number}${bracket(options)}`;
    const hasLabel =
      field.label !== Label.OPTIONAL ||
      field.proto3Optional ||
      (['', 'proto2'].includes(this.#file.syntax) && !isInOneof(field));
    const label = hasLabel ? `${Label[field.label].toLowerCase()} ` : '';
    if (implied?.options?.mapEntry) {
      this.#line(`map<${implied.field.map(typeOf).join(', ')}> ${field.name} ${tail};`);
    } else if (implied && field.type === Type.GROUP) {
      this.#message(`${label}group ${implied.name} ${tail}`, scope, implied);
    } else this.#line(`${label}${typeOf(field)} ${field.name} ${tail};`);
  }

  #enum(type: wkt.EnumDescriptorProto, scope: string): void {
    this.#block(`${VISIBILITIES[type.visibility]}enum ${type.name}`, () => {
      this.#optionStatements(type, scope);
      this.#reserved(type, 0, MAX_INT32);
      // The first value is the default.
      for (const value of [
        ...type.value.slice(0, 1),
        ...this.#order(type.value.slice(1), ({ number }) => number),
      ]) {
        this.#line(
          `${value.name} = ${value.number}${bracket(printOptions(value, scope, this.#extensions))};`,
        );
      }
    });
  }

  /** A message's ranges end one past their last number, and an enum's do not. */
  #reserved(type: wkt.DescriptorProto | wkt.EnumDescriptorProto, pastLast: number, max: number): void {
    const ranges = this.#order<{ start: number; end: number }>(type.reservedRange, ({ start }) => start);
    const spans = ranges.map(({ start, end }) => span(start, end - pastLast, max));
    if (spans.length > 0) this.#line(`reserved ${spans.join(', ')};`);
    const names = this.#order(type.reservedName, (name) => name);
    if (names.length === 0) return;
    this.#line(`reserved ${(this.#file.syntax === 'editions' ? names : names.map(quote)).join(', ')};`);
  }

  #service(service: wkt.ServiceDescriptorProto): void {
    const scope = this.#file.package;
    this.#block(`service ${service.name}`, () => {
      this.#optionStatements(service, scope);
      for (const method of this.#order(service.method, ({ name }) => name)) {
        const input = `${method.clientStreaming ? 'stream ' : ''}${method.inputType}`;
        const output = `${method.serverStreaming ? 'stream ' : ''}${method.outputType}`;
        const options = printOptions(method, scope, this.#extensions).map((option) => `option ${option};`);
        const body = options.length === 0 ? ';' : ` { ${options.join(' ')} }`;
        this.#line(`rpc ${method.name}(${input}) returns (${output})${body}`);
      }
    });
  }

  #optionStatements(owner: HasOptions, scope: string): void {
    for (const option of printOptions(owner, scope, this.#extensions)) this.#line(`option ${option};`);
  }

  #block(head: string, body: () => void): void {
    const outer = this.#indent;
    if (outer === '') this.#gap();
    this.#line(`${head} {`);
    this.#indent += '  ';
    body();
    this.#indent = outer;
    this.#line('}');
  }

  #line(text: string): void {
    this.#lines.push(this.#indent + text);
  }

  #gap(): void {
    if (this.#lines.at(-1) !== '') this.#lines.push('');
  }

  #order<T>(items: readonly T[], key: (item: T) => string | number): readonly T[] {
    if (!this.#sorted) return items;
    return items.toSorted((a, b) => (key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0));
  }
}

const typeOf = (field: wkt.FieldDescriptorProto): string => field.typeName || typeKeyword(field.type);

const bracket = (options: readonly string[]): string =>
  options.length === 0 ? '' : ` [${options.join(', ')}]`;

const span = (start: number, last: number, max: number): string =>
  start === last ? `${start}` : `${start} to ${last === max ? 'max' : last}`;
