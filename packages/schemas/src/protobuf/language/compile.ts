import {
  createFileRegistry,
  createRegistry,
  type DescFile,
  fromBinary,
  type Registry,
} from '@bufbuild/protobuf';
import {
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
  file_google_protobuf_descriptor,
} from '@bufbuild/protobuf/wkt';
import { HighwaterError } from '@highwater/protocol/portable';
import { invalidSchema } from '../../format.ts';
import { type ReferencedSchema, SCHEMA_LIMITS } from '../../source.ts';
import { builtInFile } from './built-in.ts';
import { EDITIONS, refuse } from './descriptors.ts';
import { applyOptions, type Extensions, isCustom } from './options.ts';
import { type ParsedFile, parseProto } from './parse.ts';
import { printProto } from './print.ts';
import { sharedFile } from './shared-files.ts';
import { Symbols } from './symbols.ts';
import { validate, validateMaps } from './validate.ts';

/** A schema has no file name of its own. Confluent's registry gives it this one. */
const FILE_NAME = 'default';

export interface CompiledFile {
  readonly file: DescFile;
  /** The types of the file and of all that it imports. */
  readonly registry: Registry;
  print(sorted: boolean): string;
}

/** Takes .proto source, or a FileDescriptorProto in base64. */
export function compile(text: string, references: readonly ReferencedSchema[]): CompiledFile {
  return refusingErrors(() => {
    const compiled = new Compiler(references).compile(text);
    // Compiling a descriptor's source gives the very schema that the registry stores, and makes the parser's checks.
    return isBase64(text) ? new Compiler(references).compile(compiled.print(false)) : compiled;
  });
}

/** The libraries throw plain errors for what they find wrong. */
function refusingErrors<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof HighwaterError) throw error;
    throw invalidSchema(`The Protobuf schema is not valid: ${(error as Error).message.slice(0, 200)}`);
  }
}

/** Source that declares anything has a semicolon or a brace. */
const isBase64 = (text: string): boolean => /^[A-Za-z\d+/][A-Za-z\d+/=\r\n]*$/.test(text.trim());

class Compiler {
  readonly #references: ReadonlyMap<string, string>;
  readonly #symbols = new Symbols();
  /** Each file comes after its imports. */
  readonly #files = new Map<string, DescFile>();
  readonly #started = new Set<string>();

  constructor(references: readonly ReferencedSchema[]) {
    this.#references = new Map(references.map(({ name, text }) => [name, text]));
  }

  compile(text: string): CompiledFile {
    if (text.trim() === '') throw invalidSchema('The schema is empty.');
    if (Buffer.byteLength(text) > SCHEMA_LIMITS.maxTextBytes) throw tooLong();
    this.#started.add(FILE_NAME);
    const { file: proto, options } = this.#load(FILE_NAME, text);
    const file = this.#describe(proto);
    const registry = createRegistry(...this.#files.values(), file);
    validate(file, registry);

    const extensions: Extensions = {
      registry: createRegistry(registry, file_google_protobuf_descriptor),
      resolve: (scope, name) => this.#symbols.resolve(proto, scope, name)?.name,
    };
    // The custom options of imports change nothing here, and were checked when those were registered.
    applyOptions(options.filter(isCustom), extensions);
    const print = (sorted: boolean) => {
      const source = refusingErrors(() => printProto(proto, extensions, sorted));
      if (Buffer.byteLength(source) > SCHEMA_LIMITS.maxTextBytes) throw tooLong();
      return source;
    };
    return { file, registry, print };
  }

  #load(name: string, source: string | FileDescriptorProto): ParsedFile {
    const parsed = typeof source === 'string' ? read(source) : { file: source, options: [] };
    const { file } = parsed;
    if (new Set(file.dependency).size < file.dependency.length)
      refuse('The file', 'has the same import twice');
    for (const dependency of file.dependency) this.#import(dependency);
    if (file.syntax !== 'editions' && parsed.options.some(({ name }) => /^features\b/.test(name)))
      refuse('The file', 'sets features, which only editions have');
    applyOptions(parsed.options.filter((option) => !isCustom(option)));
    file.name = name;
    this.#symbols.link(file);
    validateMaps(file);
    return parsed;
  }

  /**
   * The library walks every path through the imports of a file that it is given, which can take exponential time. So it is
   * given copies that list just the files whose types are visible.
   */
  #describe(proto: FileDescriptorProto): DescFile {
    const copyOf = (name: string, dependencies: DescFile[] = []) => ({ ...this.#import(name), dependencies });
    const visible = this.#symbols.importsVisibleIn(proto).map((name) => copyOf(name));
    const file = createFileRegistry(proto, (name) => copyOf(name, visible)).getFile(proto.name) as DescFile;
    return Object.assign(file, { dependencies: proto.dependency.map((name) => this.#import(name)) });
  }

  #import(name: string): DescFile {
    const known = this.#files.get(name);
    if (known) return known;
    const label = `The import ${JSON.stringify(name)}`;
    if (this.#started.has(name)) refuse(label, 'imports itself');
    const source = this.#references.get(name) ?? builtInFile(name);
    if (source === undefined) refuse(label, 'is not built in, and no reference has that name');
    this.#started.add(name);
    const file = sharedFile(
      name,
      this.#references.get(name),
      ({ dependencies }) => dependencies.every((other) => this.#import(other.proto.name) === other),
      () => this.#describe(this.#load(name, source).file),
    );
    if (!this.#symbols.has(file.proto)) this.#symbols.declare(file.proto);
    this.#files.set(name, file);
    return file;
  }
}

function read(text: string): ParsedFile {
  if (!isBase64(text)) return parseProto(text);
  let file: FileDescriptorProto;
  try {
    file = fromBinary(FileDescriptorProtoSchema, Buffer.from(text, 'base64'));
  } catch {
    throw invalidSchema('The schema is neither .proto source nor a FileDescriptorProto in base64.');
  }
  if (file.$unknown?.length) throw invalidSchema('The schema is base64, but not of a FileDescriptorProto.');
  if (file.syntax === 'editions' && ![...EDITIONS.values()].includes(file.edition)) {
    throw invalidSchema('The edition must be 2023 or 2024.');
  }
  file.dependency = file.dependency.concat(file.optionDependency.splice(0));
  return { file, options: [] };
}

function tooLong(): HighwaterError {
  return invalidSchema(
    `The schema, with its types' full names, is longer than ${SCHEMA_LIMITS.maxTextBytes} bytes.`,
  );
}
