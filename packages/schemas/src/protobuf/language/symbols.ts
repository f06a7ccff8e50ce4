// Resolves names by protoc's rules. The lookup of protobufjs does not serve, as it finds a name in any scope of any file.

import {
  type FieldDescriptorProto,
  type FileDescriptorProto,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import {
  defaultJsonName,
  fileScope,
  IDENTIFIER,
  isSet,
  MAX_NAME_LENGTH,
  parentOf,
  qualify,
  refuse,
  scopesIn,
} from './descriptors.ts';

interface Declared {
  readonly kind: 'package' | 'message' | 'enum' | 'service' | 'member';
  readonly name: string;
  readonly file: FileDescriptorProto;
}

/** The names that a schema and its imports declare. */
export class Symbols {
  readonly #declared = new Map<string, Declared>();
  /** For each file, the files whose names an import of it makes visible. */
  readonly #exported = new Map<string, ReadonlySet<FileDescriptorProto>>();
  /** For each file, the files and the packages that it can see. */
  readonly #visible = new Map<FileDescriptorProto, Set<FileDescriptorProto | string>>();

  has(file: FileDescriptorProto): boolean {
    return this.#visible.has(file);
  }

  /** The names of the other files whose types a file may use. */
  importsVisibleIn(file: FileDescriptorProto): string[] {
    const visible = [...(this.#visible.get(file) ?? [])];
    return visible.flatMap((other) => (typeof other === 'string' || other === file ? [] : other.name));
  }

  /** Declares a file's names. Its imports must come before it. */
  declare(file: FileDescriptorProto): void {
    const imported = (name: string | undefined) => [...(this.#exported.get(name ?? '') ?? [])];
    const reexported = [...new Set(file.publicDependency)].flatMap((index) =>
      imported(file.dependency[index]),
    );
    this.#exported.set(file.name, new Set([file, ...reexported]));
    const files = new Set([file, ...file.dependency.flatMap(imported)]);
    if (file.package !== '') checkName(file.package, file.package.split('.'));
    this.#visible.set(file, new Set([...files, ...[...files].flatMap(packagesOf)]));
    this.#declareAll(file);
  }

  /** Declares a file's names, and rewrites the types that it uses to full names. */
  link(file: FileDescriptorProto): void {
    this.declare(file);
    for (const scope of scopesIn(fileScope(file))) {
      for (const field of [...(scope.message?.field ?? []), ...scope.extensions]) {
        this.#linkField(file, scope.name, field);
      }
    }
    for (const method of file.service.flatMap((service) => service.method)) {
      method.inputType = this.#messageName(file, file.package, method.inputType, method.name);
      method.outputType = this.#messageName(file, file.package, method.outputType, method.name);
    }
  }

  /** The innermost scope that has the first part of `name` decides, even if it lacks the rest. */
  resolve(file: FileDescriptorProto, scope: string, name: string, typesOnly = false): Declared | undefined {
    const visible = this.#visible.get(file);
    const find = (fullName: string) => {
      const found = this.#declared.get(fullName);
      return found && visible?.has(found.kind === 'package' ? found.name : found.file) ? found : undefined;
    };
    if (name.startsWith('.')) return find(name.slice(1));
    const [first = ''] = name.split('.', 1);
    for (let outer = scope; outer !== ''; outer = parentOf(outer)) {
      const found = find(`${outer}.${first}`);
      if (found === undefined) continue;
      if (first === name) {
        if (!typesOnly || found.kind === 'message' || found.kind === 'enum') return found;
      } else if (found.kind !== 'member') return find(`${outer}.${name}`);
    }
    return find(name);
  }

  #declareAll(file: FileDescriptorProto): void {
    const declare = (scope: string, { name: ownName }: { name: string }, kind: Declared['kind']) => {
      const name = qualify(scope, ownName);
      checkName(name, [ownName]);
      const earlier = this.#declared.get(name);
      if (earlier !== undefined && (earlier.kind !== 'package' || kind !== 'package')) {
        refuse(
          name,
          earlier.file === file ? 'is declared twice' : `is also declared in ${earlier.file.name}`,
        );
      }
      this.#declared.set(name, { kind, name, file });
    };
    for (const name of packagesOf(file)) {
      declare(parentOf(name), { name: name.slice(name.lastIndexOf('.') + 1) }, 'package');
    }
    for (const { name, message, messages, enums, extensions } of scopesIn(fileScope(file))) {
      for (const nested of messages) declare(name, nested, 'message');
      for (const type of enums) declare(name, type, 'enum');
      // The values of an enum are named beside it, and not inside it.
      const values = enums.flatMap((type) => type.value);
      for (const member of [
        ...(message?.field ?? []),
        ...(message?.oneofDecl ?? []),
        ...values,
        ...extensions,
      ]) {
        declare(name, member, 'member');
      }
    }
    for (const service of file.service) {
      declare(file.package, service, 'service');
      for (const method of service.method) declare(qualify(file.package, service.name), method, 'member');
    }
  }

  #linkField(file: FileDescriptorProto, scope: string, field: FieldDescriptorProto): void {
    const user = qualify(scope, field.name);
    if (!isSet(field, 'jsonName')) field.jsonName = defaultJsonName(field.name);
    if (field.extendee !== '') field.extendee = this.#messageName(file, scope, field.extendee, user);
    if (field.typeName === '') {
      if (!isSet(field, 'type') || [Type.MESSAGE, Type.GROUP, Type.ENUM].includes(field.type)) {
        refuse(user, 'has no type');
      }
      return;
    }
    const found = this.resolve(file, scope, field.typeName, true);
    if (found?.kind !== 'message' && found?.kind !== 'enum') {
      refuse(user, `has the type ${field.typeName.slice(0, 200)}, which is neither declared nor imported`);
    }
    field.typeName = `.${found.name}`;
    if (found.kind === 'enum') field.type = Type.ENUM;
    else if (field.type !== Type.GROUP) field.type = Type.MESSAGE;
  }

  #messageName(file: FileDescriptorProto, scope: string, name: string, user: string): string {
    const found = this.resolve(file, scope, name, true);
    if (found?.kind !== 'message') refuse(user, `needs ${name.slice(0, 200)} to be a known message`);
    return `.${found.name}`;
  }
}

function packagesOf(file: FileDescriptorProto): string[] {
  const names = [];
  for (let name = file.package; name !== ''; name = parentOf(name)) names.push(name);
  return names;
}

function checkName(fullName: string, parts: readonly string[]): void {
  if (fullName.length > MAX_NAME_LENGTH) refuse(fullName, `is longer than ${MAX_NAME_LENGTH} characters`);
  if (!parts.every((part) => IDENTIFIER.test(part))) refuse(JSON.stringify(fullName), 'is not a valid name');
}
